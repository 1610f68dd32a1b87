//! Writes a world's changes on a thread of its own, so that no tick waits for the disk.

use std::{
    mem,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Result, anyhow};
use boatgame_rules::{Records, SaveQueue};

use super::Store;

/// A delivery waits for its save, so this is short.
const POLL: Duration = Duration::from_millis(20);
const RETRY: Duration = Duration::from_secs(1);
const WARNING: &str = "The world cannot be saved just now, so deliveries wait to be paid.";

/// Drop it after the host, so that it gets the host's last changes.
pub struct Saver(Option<(Sender<()>, JoinHandle<Result<()>>)>);

impl Saver {
    pub fn start(store: Store, queue: SaveQueue) -> Result<Self> {
        let (running, stopped) = mpsc::channel();
        let mut writer = Writer { store, queue, unsaved: Records::default(), is_failing: false };
        let thread = thread::Builder::new().name("saver".into()).spawn(move || {
            let mut pause = POLL;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = if writer.save().is_ok() { POLL } else { RETRY };
            }
            writer.save()
        })?;
        Ok(Self(Some((running, thread))))
    }

    /// Saves what is left, and closes the world.
    pub fn finish(&mut self) -> Result<()> {
        let Some((running, thread)) = self.0.take() else { return Ok(()) };
        drop(running);
        thread.join().map_err(|_| anyhow!("the thread that saves the world panicked"))?
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::error!("{error:#}");
        }
    }
}

pub(super) struct Writer {
    pub(super) store: Store,
    pub(super) queue: SaveQueue,
    /// A later change replaces an earlier one, so this never outgrows the world.
    pub(super) unsaved: Records,
    pub(super) is_failing: bool,
}

impl Writer {
    pub(super) fn save(&mut self) -> Result<()> {
        let (batch, changes) = self.queue.take_changes();
        self.unsaved.merge(changes);
        let outcome = if self.unsaved == Records::default() {
            Ok(())
        } else {
            self.store.save(&self.unsaved)
        };
        match (&outcome, mem::replace(&mut self.is_failing, outcome.is_err())) {
            (Err(error), false) => {
                tracing::error!("{error:#}; the last save is whole, and it will keep trying")
            }
            (Ok(()), true) => tracing::info!("the world is being saved again"),
            _ => {}
        }
        self.queue.warn(self.is_failing.then_some(WARNING));
        outcome?;
        self.unsaved = Records::default();
        self.queue.confirm(batch);
        Ok(())
    }
}
