//! The player's messages to the server, repeated until it has them.

use std::collections::VecDeque;

use crate::{
    SendError,
    protocol::{
        Low,
        packet::{Letter, Letters, MAX_LETTER_BYTES, MAX_LETTERS},
    },
};

const MAX_WAITING: usize = 256;

#[derive(Default)]
pub(super) struct Outbox {
    waiting: VecDeque<Letter>,
    acknowledged: u64,
}

impl Outbox {
    pub(super) fn push(&mut self, message_type: usize, bytes: Vec<u8>) -> Result<(), SendError> {
        if bytes.len() > MAX_LETTER_BYTES {
            return Err(SendError::TooLarge);
        }
        if self.waiting.len() == MAX_WAITING {
            return Err(SendError::TooMany);
        }
        self.waiting.push_back(Letter { message_type: message_type as u8, bytes });
        Ok(())
    }

    /// How many the server will have had, once it gets the next packet.
    pub(super) fn reach(&self) -> u64 {
        self.acknowledged + self.fitting().count() as u64
    }

    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn acknowledge(&mut self, count: u64) {
        self.waiting.drain(..count.saturating_sub(self.acknowledged) as usize);
        self.acknowledged = self.acknowledged.max(count);
    }

    pub(super) fn letters(&self) -> Option<Letters> {
        let list: Vec<_> = self.fitting().cloned().collect();
        (!list.is_empty()).then(|| Letters { first: Low::of(self.acknowledged), list })
    }

    fn fitting(&self) -> impl Iterator<Item = &Letter> {
        let mut bytes = 0;
        self.waiting.iter().take(MAX_LETTERS).take_while(move |letter| {
            bytes += letter.bytes.len();
            bytes <= MAX_LETTER_BYTES
        })
    }
}
