//! The wasm's heap.

use std::arch::wasm32::memory_size;
use std::cell::Cell;

/// A quarter the size of the default allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

const PAGE_BYTES: usize = 65_536;

thread_local! {
    /// Below 4 MiB, growing by single pages costs nothing.
    static PAGES_SEEN: Cell<usize> = const { Cell::new(64) };
}

/// The allocator grows the memory page by page, and V8 answers each growth of a large one with a full garbage
/// collection. So once it has grown, it is given an eighth more at a stroke.
pub fn grow_ahead() {
    let pages = memory_size::<0>();
    if pages > PAGES_SEEN.get() {
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(pages / 8 * PAGE_BYTES).ok();
        std::hint::black_box(room);
        PAGES_SEEN.set(memory_size::<0>());
    }
}
