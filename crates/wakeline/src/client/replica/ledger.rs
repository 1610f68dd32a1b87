//! Counts the bits that each of the game's types takes, so that a developer can see which one to look at.

use crate::{
    ids::{KindId, MessageId},
    input::Input,
    protocol::frame::traffic::Traffic,
    rules::rulebook::Rulebook,
};

pub(in crate::client) struct Ledger {
    /// These have a row for each kind.
    pub(super) corrections: Vec<u64>,
    pub(super) actors: Vec<u64>,
    pub(super) snapshots: Vec<u64>,
    messages: Vec<u64>,
}

impl Ledger {
    pub(super) fn new<I>(rules: &Rulebook<I>) -> Self {
        let by_kind = vec![0; rules.kinds.len()];
        Self {
            corrections: by_kind.clone(),
            actors: by_kind.clone(),
            snapshots: by_kind,
            messages: vec![0; rules.messages.len()],
        }
    }

    /// The library's own messages are left out.
    pub(in crate::client) fn count_message(&mut self, message_type: MessageId, bytes: &[u8]) {
        if let Some(bits) = self.messages.get_mut(message_type.0) {
            *bits += 8 * bytes.len() as u64;
        }
    }

    /// `inputs` is what relayed inputs have taken.
    pub(in crate::client) fn by_type<I: Input>(
        &self,
        rules: &Rulebook<I>,
        inputs: u64,
    ) -> Vec<(String, Traffic)> {
        let kinds = rules.kinds.iter().map(|kind| {
            let [corrections, actors, snapshots] =
                [&self.corrections, &self.actors, &self.snapshots].map(|bits| bits[kind.id.0]);
            let traffic = Traffic { corrections, actors, snapshots, ..Traffic::default() };
            match kind.id {
                KindId::INPUT => (I::schema().name(), Traffic { inputs, ..traffic }),
                _ => (kind.codec.name(), traffic),
            }
        });
        let messages = self.messages.iter().enumerate().filter_map(|(id, &messages)| {
            let name = rules.messages.get(MessageId(id))?.schema.name();
            Some((name, Traffic { messages, ..Traffic::default() }))
        });
        kinds.chain(messages).collect()
    }
}
