//! Carries sealed batches from a server to the thread that writes them, and that thread's progress back.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::server::saves::records::Records;

/// One server's batches on their way to disk. Its copies are one queue.
///
/// It outlives the server, so what was sealed is still saved after a shutdown or a panic in the rules. No method
/// waits for a tick.
#[derive(Clone, Default)]
pub struct SaveQueue(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The batches that nobody has taken yet, merged into one.
    changes: Records,
    last_sealed: u64,
    last_saved: u64,
    warning: Option<String>,
    is_warning_new: bool,
}

impl SaveQueue {
    /// Takes what has changed since the last call, with the number of the newest batch in it.
    pub fn take_changes(&self) -> (u64, Records) {
        let mut state = self.lock();
        (state.last_sealed, mem::take(&mut state.changes))
    }

    /// Says that all up to a batch is safe on disk.
    pub fn confirm(&self, batch: u64) {
        self.lock().last_saved = batch;
    }

    /// The newest batch that is safe on disk. The first batch is number 1.
    pub fn last_saved(&self) -> u64 {
        self.lock().last_saved
    }

    /// Tells the players, and each who joins, why the world is not being saved. With `None`, it tells them that it is again.
    pub fn warn(&self, warning: Option<&str>) {
        let mut state = self.lock();
        state.is_warning_new |= state.warning.as_deref() != warning;
        state.warning = warning.map(String::from);
    }

    /// Why the world is not being saved, if there is a warning.
    pub fn warning(&self) -> Option<String> {
        self.lock().warning.clone()
    }

    /// What to announce, if the warning has changed since the last call.
    pub(super) fn take_announcement(&self) -> Option<String> {
        let mut state = self.lock();
        if !mem::take(&mut state.is_warning_new) {
            return None;
        }
        Some(state.warning.as_deref().unwrap_or("The world is being saved again.").into())
    }

    /// The number that the next batch will have.
    pub(super) fn next_batch(&self) -> u64 {
        self.lock().last_sealed + 1
    }

    pub(super) fn push(&self, batch: Records) {
        let mut state = self.lock();
        state.changes.merge(batch);
        state.last_sealed += 1;
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
