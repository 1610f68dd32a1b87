//! `cargo web` runs this. It builds the web client into `target/web`. `cargo web realm` builds the page of
//! `examples/realm` into `target/realm-page`.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use flate2::{Compression, write::GzEncoder};
use xxhash_rust::xxh3::xxh3_64;

const TARGET: &str = "wasm32-unknown-unknown";
const MAX_DOWNLOAD_BYTES: usize = 4_000_000;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target_dir =
        env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), PathBuf::from);
    match env::args().nth(1).as_deref() {
        None => build_boatgame(&root, &target_dir),
        Some("realm") => build_realm(&root, &target_dir),
        Some(other) => {
            bail!("there is no page called {other:?}; give `realm`, or nothing for Boat Game")
        }
    }
}

fn build_realm(root: &Path, target_dir: &Path) -> Result<()> {
    let (glue, wasm) = bind(&compile(root, target_dir, "realm")?)?;
    let folder = target_dir.join("realm-page");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("realm.js"), glue + "\n__wbg_init({ module_or_path: 'realm.wasm' });\n")?;
    fs::write(folder.join("realm.wasm"), wasm)?;
    fs::copy(root.join("examples/realm/index.html"), folder.join("index.html"))?;
    println!("`realm --page {}` now serves it.", folder.canonicalize()?.display());
    Ok(())
}

fn build_boatgame(root: &Path, target_dir: &Path) -> Result<()> {
    let (glue, wasm) = bind(&compile(root, target_dir, "boatgame")?)?;
    let source = |name: &str| fs::read_to_string(root.join("crates/boatgame/web").join(name));

    // The page unpacks it, so that any static host serves it small, and progress counts what really travels.
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(&wasm)?;
    let assets = [
        ("glue", "js", glue.into_bytes()),
        ("game", "bin", packer.finish()?),
        ("loader", "js", source("loader.js")?.into_bytes()),
    ];

    // A name changes with its content, so no cache can mix two builds.
    let (mut page, mut files) = (source("index.html")?, Vec::new());
    for (stem, extension, bytes) in assets {
        let name = format!("{stem}-{:016x}.{extension}", xxh3_64(&bytes));
        page = page
            .replace(&format!("@{stem}@"), &name)
            .replace(&format!("@{stem}-bytes@"), &bytes.len().to_string());
        files.push((name, bytes));
    }
    files.push(("boatgame.txt".into(), b"Boat Game's web client\n".into()));
    files.push(("index.html".into(), page.into_bytes()));
    let total: usize = files.iter().map(|(_, bytes)| bytes.len()).sum();
    ensure!(total <= MAX_DOWNLOAD_BYTES, "the web client has {total} bytes, and may have 4 MB");

    let folder = target_dir.join("web");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    files.iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))?;
    println!(
        "{:.2} MB in {}. `boatgame server` now serves it.",
        total as f64 / 1e6,
        folder.canonicalize()?.display()
    );
    Ok(())
}

fn compile(root: &Path, target_dir: &Path, package: &str) -> Result<PathBuf> {
    // A second compiler can do it, where the first cannot get the target.
    let rustc =
        env::var_os("WASM_RUSTC").or_else(|| env::var_os("RUSTC")).unwrap_or("rustc".into());
    let libraries =
        Command::new(&rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    let libraries = String::from_utf8(libraries.context("cannot run the Rust compiler")?.stdout)?;
    ensure!(
        Path::new(libraries.trim()).is_dir(),
        "Rust's wasm target is missing; install it with `rustup target add {TARGET}`"
    );

    let build_dir = std::path::absolute(target_dir.join("wasm"))?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root).env("RUSTC", rustc).args([
        "build",
        "--package",
        package,
        "--profile",
        "web",
        "--target",
        TARGET,
    ]);
    ensure!(
        cargo.arg("--target-dir").arg(&build_dir).status()?.success(),
        "the game did not compile"
    );
    Ok(build_dir.join(TARGET).join(format!("web/{package}.wasm")))
}

/// Gives the JavaScript that joins the game to the browser, and the game.
fn bind(wasm: &Path) -> Result<(String, Vec<u8>)> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    let mut output = bindgen
        .input_path(wasm)
        .web(true)?
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate_output()?;
    Ok((output.js().into(), output.wasm_mut().emit_wasm()))
}
