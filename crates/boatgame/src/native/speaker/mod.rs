//! Sends the game's sound to this system's audio device. With no device the game plays on in silence.

#[cfg(not(target_os = "linux"))]
mod cpal;
#[cfg(target_os = "linux")]
mod pulse;

use std::{sync::mpsc, thread};

#[cfg(not(target_os = "linux"))]
use self::cpal::open;
#[cfg(target_os = "linux")]
use self::pulse::open;
use crate::window::Mixer;

/// The sound stops when it is dropped.
pub struct Speaker {
    _alive: mpsc::Sender<()>,
}

impl Speaker {
    /// On a thread, because a sound server can take seconds to answer.
    pub fn start(mixer: Mixer) -> Self {
        let (alive, dropped) = mpsc::channel();
        _ = thread::Builder::new().name("speaker".into()).spawn(move || match open(mixer) {
            Ok(_stream) => _ = dropped.recv(),
            Err(cause) => tracing::info!("playing in silence: {cause:#}"),
        });
        Self { _alive: alive }
    }
}
