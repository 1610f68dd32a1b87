//! Boat Game: deliver cargo across an endless archipelago, alone or with others.

#[cfg(target_family = "wasm")]
mod browser;
mod comeback;
mod link_news;
mod meter;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(any(test, target_family = "wasm"))]
mod stored_world;
mod summary;
#[cfg(feature = "window")]
mod window;

const NO_IDENTITY: &str = "that is no identity, which has 64 letters and digits; copy all of it";
const RECONNECTING: &str = "The server is not answering. Reconnecting...";

#[cfg(target_family = "wasm")]
fn main() {
    browser::main();
}

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    native::main()
}

/// For the server's own use, from the system's source of random numbers.
fn random_secret() -> anyhow::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|cause| anyhow::anyhow!("no random numbers: {cause}"))?;
    Ok(secret)
}
