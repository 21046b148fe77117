//! Builds the npm package in pkg/: compiles the core, binds and shrinks the wasm, and bundles the TypeScript.
//!
//! Run it through `npm run build`, which first finds a Rust that has the wasm32 target.

use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};
use wasm_bindgen_cli_support::Bindgen;

/// A crate of xtask/wasm.
struct Wasm {
    name: &'static str,
    /// Its name in the package, if workerd imports it. The other builds embed their wasm.
    file: Option<&'static str>,
    /// Otherwise it is made as small as it can be.
    is_for_speed: bool,
}

const WASMS: [Wasm; 3] = [
    Wasm { name: "full", file: Some("forbear.wasm"), is_for_speed: false },
    Wasm { name: "retry", file: Some("retry.wasm"), is_for_speed: false },
    Wasm { name: "fast", file: None, is_for_speed: true },
];

fn main() -> Result<()> {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    if fs::exists("pkg")? {
        fs::remove_dir_all("pkg")?;
    }
    fs::create_dir("pkg")?;
    // wasm-opt uses one core.
    thread::scope(|scope| {
        let builds = WASMS.map(|wasm| scope.spawn(move || build_wasm(&wasm)));
        builds.into_iter().try_for_each(|build| build.join().map_err(|_| anyhow!("a build panicked"))?)
    })?;
    copy_types("pkg/types")?;
    // TypeScript takes a declaration's module format from the nearest package.json.
    copy_types("pkg/types-cjs")?;
    fs::write("pkg/types-cjs/package.json", r#"{ "type": "commonjs" }"#)?;
    run(Command::new("node").arg("xtask/scripts/bundle.js"))
}

fn build_wasm(wasm: &Wasm) -> Result<()> {
    let name = wasm.name;
    let compiled = format!("target/wasm32-unknown-unknown/release/{name}.wasm");
    let shrunk = format!("target/bindings/{name}.wasm");
    compile(wasm)?;
    // Shrinking takes most of the time, and most changes leave the wasm as it was.
    if !is_newer(&shrunk, &compiled) || !is_newer(&shrunk, env::current_exe()?) {
        bind(&compiled)?;
        shrink(&format!("target/bindings/{name}_bg.wasm"), &shrunk)?;
    }
    if let Some(file) = wasm.file {
        fs::copy(shrunk, Path::new("pkg").join(file))?;
    }
    Ok(())
}

fn compile(wasm: &Wasm) -> Result<()> {
    // Panic locations would otherwise carry this machine's paths into the package.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut flags = Vec::new();
    for registry in cargo_home.iter().flat_map(|home| fs::read_dir(home.join("registry/src"))).flatten() {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    // Dependencies are left as they are, so that all the builds share them.
    let speed = ["forbear", wasm.name].map(|name| format!("--config=profile.release.package.{name}.opt-level=3"));
    run(Command::new("cargo")
        .args(["build", "--quiet", "--locked", "--release", "--package", wasm.name])
        .args(speed.iter().filter(|_| wasm.is_for_speed))
        .args(["--target", "wasm32-unknown-unknown", "--target-dir", "target"])
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))
}

fn bind(compiled: &str) -> Result<()> {
    Bindgen::new()
        .input_path(compiled)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate("target/bindings")
}

fn shrink(bound: &str, shrunk: &str) -> Result<()> {
    run(Command::new("node").args(["node_modules/binaryen/bin/wasm-opt", bound, "-o", shrunk]).args([
        "-Oz",
        // Inlining large functions makes the file smaller, but its gzip larger.
        "--one-caller-inline-max-function-size=40",
        "--strip-debug",
        "--strip-target-features",
    ]))
}

fn copy_types(folder: &str) -> Result<()> {
    fs::create_dir(folder)?;
    for entry in fs::read_dir("pkg-template/types")? {
        let entry = entry?;
        fs::copy(entry.path(), Path::new(folder).join(entry.file_name()))?;
    }
    Ok(())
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
