//! Builds the npm package in pkg/: compiles the core, binds and shrinks the wasm, and bundles the TypeScript.
//!
//! Run it through `npm run build`, which first finds a Rust that has the wasm32 target.

mod panics;

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use wasm_bindgen_cli_support::Bindgen;

const COMPILED: &str = "target/wasm32-unknown-unknown/release/forbear.wasm";
const BOUND: &str = "target/bindings/forbear_bg.wasm";
const SHRUNK: &str = "target/bindings/forbear.wasm";

fn main() -> Result<()> {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    compile()?;
    // Shrinking takes most of the time, and most changes leave the wasm as it was.
    if !is_newer(SHRUNK, COMPILED) || !is_newer(SHRUNK, env::current_exe()?) {
        bind()?;
        shrink()?;
    }
    assemble()
}

fn compile() -> Result<()> {
    // Panic locations would otherwise carry this machine's paths into the package.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut flags = Vec::new();
    for registry in cargo_home.iter().flat_map(|home| fs::read_dir(home.join("registry/src"))).flatten() {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    run(Command::new("cargo")
        .args(["build", "--quiet", "--locked", "--release", "--lib"])
        .args(["--target", "wasm32-unknown-unknown", "--target-dir", "target"])
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))
}

fn bind() -> Result<()> {
    let mut output = Bindgen::new()
        .input_path(COMPILED)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate_output()?;
    panics::replace_with_traps(output.wasm_mut())?;
    output.emit("target/bindings")
}

fn shrink() -> Result<()> {
    run(Command::new("node").args(["node_modules/binaryen/bin/wasm-opt", BOUND, "-o", SHRUNK]).args([
        "-Oz",
        // Inlining large functions makes the file smaller, but its gzip larger.
        "--one-caller-inline-max-function-size=40",
        "--strip-debug",
        "--strip-target-features",
    ]))
}

fn assemble() -> Result<()> {
    if fs::exists("pkg")? {
        fs::remove_dir_all("pkg")?;
    }
    fs::create_dir_all("pkg/types")?;
    fs::copy(SHRUNK, "pkg/forbear.wasm")?;
    for entry in fs::read_dir("pkg-template/types")? {
        let entry = entry?;
        fs::copy(entry.path(), Path::new("pkg/types").join(entry.file_name()))?;
    }
    run(Command::new("node").arg("xtask/scripts/bundle.js"))
}

fn is_newer(output: &str, input: impl AsRef<Path>) -> bool {
    let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    modified(Path::new(output)) > modified(input.as_ref())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("could not start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
