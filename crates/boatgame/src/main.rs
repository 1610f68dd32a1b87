//! Boat Game: deliver cargo across an endless archipelago, alone or with others.

#[cfg(target_family = "wasm")]
mod browser;
mod link_news;
mod meter;
#[cfg(not(target_family = "wasm"))]
mod native;
mod summary;
#[cfg(feature = "window")]
mod window;

const RECONNECTING: &str = "The server is not answering. Reconnecting...";

#[cfg(target_family = "wasm")]
fn main() {
    browser::main();
}

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    native::main()
}
