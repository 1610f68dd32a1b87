//! Lets the auditor see inside a server or a client, at the cost of one branch while nobody is looking.

pub(crate) struct Probe<Note>(Option<Vec<Note>>);

impl<Note> Probe<Note> {
    #[inline]
    pub(crate) fn note(&mut self, note: impl FnOnce() -> Note) {
        if let Some(notes) = &mut self.0 {
            notes.push(note());
        }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the notes since the last call. The first call turns the probe on.
    pub(crate) fn take(&mut self) -> Vec<Note> {
        self.0.replace(Vec::new()).unwrap_or_default()
    }
}

impl<Note> Default for Probe<Note> {
    fn default() -> Self {
        Self(None)
    }
}
