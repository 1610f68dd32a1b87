//! Keeps a crate's modules in layers, which the compiler does not: within a crate, anything may import anything.
//!
//! `cargo run -p layer-check [CRATE_DIR…]` checks those crates, or else each of `crates/*` that has a
//! `layers.txt` beside its `Cargo.toml`:
//!
//! ```text
//! # One layer on each line: its modules, a colon, and modules of earlier lines that it may import.
//! wire math:
//! world: wire
//! server/interest: world
//! server: server/interest
//! ```
//!
//! - Modules on one line may import each other. Permission is transitive, so `server` may import `wire`.
//! - A file belongs to the longest module that its path starts with. Only `lib.rs` and `main.rs` belong to none.
//! - Nothing may be imported from the crate's root, whose re-exports would hide where an item lives.
//! - Comments and tests are not checked.

mod check;
mod layers;
mod scan;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    env, fs, io,
    path::{Path, PathBuf},
    process::ExitCode,
};

const LAYERS_FILE: &str = "layers.txt";

fn main() -> ExitCode {
    let problems = run().unwrap_or_else(|error| vec![error.to_string()]);
    for problem in &problems {
        eprintln!("{problem}");
    }
    if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run() -> io::Result<Vec<String>> {
    let mut crates: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    if crates.is_empty() {
        crates = list(Path::new("crates"))?;
        crates.retain(|folder| folder.join(LAYERS_FILE).exists());
    }
    if crates.is_empty() {
        return Err(io::Error::other(format!("none of crates/* has a {LAYERS_FILE}")));
    }
    let mut problems = Vec::new();
    for folder in crates {
        let layers = read(&folder.join(LAYERS_FILE))?;
        let mut sources = BTreeMap::new();
        read_sources(&folder.join("src"), "", &mut sources)?;
        for problem in check::check(&layers, &sources) {
            problems.push(folder.join(problem).display().to_string());
        }
    }
    Ok(problems)
}

/// Reads every Rust file under `folder`, and keeps its text under `prefix` and its relative path.
fn read_sources(
    folder: &Path,
    prefix: &str,
    sources: &mut BTreeMap<String, String>,
) -> io::Result<()> {
    for path in list(folder)? {
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            read_sources(&path, &format!("{name}/"), sources)?;
        } else if name.ends_with(".rs") {
            sources.insert(name, read(&path)?);
        }
    }
    Ok(())
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|cause| unreadable(folder, &cause))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> io::Result<String> {
    fs::read_to_string(path).map_err(|cause| unreadable(path, &cause))
}

fn unreadable(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::other(format!("cannot read {}: {cause}", path.display()))
}
