//! Reads gamepads, which may come and go at any time.

#[cfg(target_os = "linux")]
mod evdev;
#[cfg(not(target_os = "linux"))]
mod gilrs;
#[cfg(target_os = "linux")]
mod mapping;

#[cfg(target_os = "linux")]
pub use self::evdev::Pads;
#[cfg(not(target_os = "linux"))]
pub use self::gilrs::Pads;
use super::{cli::Shared, text_file};

/// SDL's mappings: those in the data folder, and then those that Steam or the player has put in SDL's variable.
pub fn mappings(shared: &Shared) -> String {
    let path = shared.data_file("gamecontrollerdb.txt").filter(|path| path.exists());
    let in_file = path.and_then(|path| {
        text_file::read(&path)
            .inspect_err(|cause| tracing::warn!("cannot use {}: {cause}", path.display()))
            .ok()
    });
    in_file.unwrap_or_default()
        + "\n"
        + &std::env::var("SDL_GAMECONTROLLERCONFIG").unwrap_or_default()
}
