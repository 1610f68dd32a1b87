//! The realm's one program: on the desktop each of its servers and its traveller, and in a browser the traveller alone.

#[cfg_attr(target_family = "wasm", path = "page.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "terminal.rs")]
mod platform;

fn main() -> impl std::process::Termination {
    platform::main()
}
