//! Writes a world's changes on a thread of its own, so that no tick waits for the disk.

use std::{
    mem,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    thread,
    time::Duration,
};

use anyhow::{Result, bail};
use boatgame_rules::{Records, SaveQueue};

use super::store::Store;

/// A delivery waits for its save, so this is short.
const POLL: Duration = Duration::from_millis(20);
const RETRY: Duration = Duration::from_secs(1);
const WARNING: &str = "The world cannot be saved just now, so deliveries wait to be paid.";

const MISHAP: &str = "The world's folder was changed while the world was open. Nothing is lost; the server's log says where the world is.";
/// A save that takes this long is reported.
const SLOW_SAVE: Duration = Duration::from_secs(5);
/// How long a stop waits for the last save. Kubernetes waits 30 s for a stop.
const LAST_SAVE: Duration = Duration::from_secs(20);

/// Drop it after the host, so that it gets the host's last changes.
pub struct Saver(Option<(Sender<()>, Receiver<Result<()>>)>);

impl Saver {
    pub fn start(store: Store, queue: SaveQueue) -> Result<Self> {
        let (running, stopped) = mpsc::channel();
        let (last, finished) = mpsc::channel();
        let heartbeat = watch(queue.clone(), SLOW_SAVE)?;
        let mut writer = Writer { store, queue, unsaved: Records::default(), is_failing: false };
        thread::Builder::new().name("saver".into()).spawn(move || {
            let mut pause = POLL;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = if writer.save().is_ok() { POLL } else { RETRY };
                _ = heartbeat.try_send(());
            }
            _ = last.send(writer.close());
        })?;
        Ok(Self(Some((running, finished))))
    }

    /// Saves what is left, and closes the world.
    pub fn finish(&mut self) -> Result<()> {
        let Some((running, finished)) = self.0.take() else { return Ok(()) };
        drop(running);
        match finished.recv_timeout(LAST_SAVE) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => bail!(
                "the disk has not answered for {LAST_SAVE:?}; the last save that it took is whole"
            ),
            Err(RecvTimeoutError::Disconnected) => {
                bail!("the thread that saves the world panicked")
            }
        }
    }
}

/// Warns for as long as no heartbeat comes. The thread that saves cannot, while the disk keeps it waiting.
pub(super) fn watch(queue: SaveQueue, patience: Duration) -> Result<SyncSender<()>> {
    let (heartbeat, beats) = mpsc::sync_channel(1);
    thread::Builder::new().name("saver-watch".into()).spawn(move || {
        loop {
            match beats.recv_timeout(patience) {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) => {
                    tracing::error!("the disk has not finished a save in {patience:?}");
                    queue.warn(Some(WARNING));
                    _ = beats.recv();
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    })?;
    Ok(heartbeat)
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
        let outcome = self.store.save(&self.unsaved);
        match (&outcome, mem::replace(&mut self.is_failing, outcome.is_err())) {
            (Err(error), false) => {
                tracing::error!("{error:#}; the last save is whole, and it will keep trying")
            }
            (Ok(()), true) => tracing::info!("the world is being saved again"),
            _ => {}
        }
        self.queue
            .warn(self.is_failing.then_some(WARNING).or(self.store.has_moved.then_some(MISHAP)));
        outcome?;
        self.unsaved = Records::default();
        self.queue.confirm(batch);
        Ok(())
    }

    /// A server whose folder was changed under it must not end as if all were well.
    pub(super) fn close(mut self) -> Result<()> {
        self.save()?;
        match self.store.mishap() {
            Some(mishap) => bail!("{mishap}"),
            None => Ok(()),
        }
    }
}
