//! Reads gamepads, which may come and go at any time.

#[cfg(target_os = "linux")]
mod evdev;
#[cfg(not(target_os = "linux"))]
mod gilrs;

#[cfg(target_os = "linux")]
pub use self::evdev::Pads;
#[cfg(not(target_os = "linux"))]
pub use self::gilrs::Pads;
