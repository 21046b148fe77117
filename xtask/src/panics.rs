//! Turns every panic into a bare trap. Nothing could print a panic's message, and the code that formats one is a
//! tenth of the wasm.

use anyhow::{Result, ensure};
use walrus::Module;
use walrus::ir::Unreachable;

/// Parts of the names of the standard library's functions that only start a panic, or format its message. The core
/// formats nothing else: `format!` would trap.
const PANIC_ENTRIES: [&str; 10] = [
    "::fmt::",
    "::panicking::",
    "::unwrap_failed",
    "::expect_failed",
    "::slice_index_fail",
    "::len_mismatch_fail",
    "::slice_error_fail",
    "::panic_already_",
    "::capacity_overflow",
    "::handle_alloc_error",
];

pub fn replace_with_traps(module: &mut Module) -> Result<()> {
    let mut replaced = 0;
    for function in module.funcs.iter_mut() {
        let is_entry = function.name.as_ref().is_some_and(|name| PANIC_ENTRIES.iter().any(|part| name.contains(part)));
        if let (true, walrus::FunctionKind::Local(local)) = (is_entry, &mut function.kind) {
            let body = local.entry_block();
            local.block_mut(body).instrs = vec![(Unreachable {}.into(), Default::default())];
            replaced += 1;
        }
    }
    ensure!(replaced > 0, "found no panic functions; has the standard library renamed them?");
    Ok(())
}
