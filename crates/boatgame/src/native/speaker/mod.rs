//! Sends the game's sound to this system's audio device. With no device the game plays on in silence, until there is one.

#[cfg(not(target_os = "linux"))]
mod cpal;
#[cfg(target_os = "linux")]
mod pulse;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

#[cfg(not(target_os = "linux"))]
use self::cpal::open;
#[cfg(target_os = "linux")]
use self::pulse::open;
use crate::window::Mixer;

/// A stream that has asked for no samples in this long has lost its device.
const CHECK_INTERVAL: Duration = Duration::from_secs(3);

/// A stream sets it whenever it asks for samples.
type Heartbeat = Arc<AtomicBool>;

/// The sound stops when it is dropped.
pub struct Speaker {
    _alive: mpsc::Sender<()>,
}

impl Speaker {
    /// On a thread, because a sound server can take seconds to answer.
    pub fn start(mixer: Mixer) -> Self {
        let (alive, dropped) = mpsc::channel();
        let wait = move || dropped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout);
        let play = move || keep_open(|heartbeat| open(mixer.clone(), heartbeat), wait);
        _ = thread::Builder::new().name("speaker".into()).spawn(play);
        Self { _alive: alive }
    }
}

/// Opens a stream, and another whenever that has died, for as long as `wait` gives true.
fn keep_open<S>(
    mut open: impl FnMut(Heartbeat) -> anyhow::Result<S>,
    mut wait: impl FnMut() -> bool,
) {
    let mut was_silent = false;
    loop {
        let heartbeat = Heartbeat::default();
        let stream = open(heartbeat.clone());
        if let (Err(cause), false) = (&stream, was_silent) {
            tracing::info!("playing in silence: {cause:#}");
        }
        was_silent = stream.is_err();
        loop {
            if !wait() {
                return;
            }
            if !heartbeat.swap(false, Ordering::Relaxed) {
                break;
            }
        }
    }
}

#[test]
fn sound_comes_back_after_its_device_has_gone_and_returned() {
    use std::cell::{Cell, RefCell};

    let (second, stream, mut opened) = (Cell::new(0), RefCell::new(None::<Heartbeat>), Vec::new());
    let has_device = || !(3..6).contains(&second.get());
    let open = |heartbeat| {
        anyhow::ensure!(has_device(), "no device");
        opened.push(second.get());
        Ok(stream.replace(Some(heartbeat)))
    };
    keep_open(open, || {
        second.update(|it| it + 1);
        if !has_device() {
            stream.take();
        }
        if let Some(heartbeat) = &*stream.borrow() {
            heartbeat.store(true, Ordering::Relaxed);
        }
        second.get() < 10
    });
    assert_eq!(opened, [0, 6]);
}
