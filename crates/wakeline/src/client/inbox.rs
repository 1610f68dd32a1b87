//! Keeps the messages and effects that have arrived until the game takes them, within a limit.

use std::{collections::VecDeque, mem};

use crate::ids::MessageId;

/// Beyond either the oldest go.
const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Inbox {
    messages: VecDeque<(MessageId, Vec<u8>)>,
    bytes: usize,
}

impl Inbox {
    pub(super) fn push(&mut self, message_type: MessageId, bytes: Vec<u8>) {
        self.bytes += bytes.len();
        self.messages.push_back((message_type, bytes));
        while self.messages.len() > MAX_WAITING || self.bytes > MAX_WAITING_BYTES {
            let (_, dropped) = self.messages.pop_front().expect("something is over the limit");
            self.bytes -= dropped.len();
        }
    }

    pub(super) fn take(&mut self, wanted: MessageId) -> Vec<Vec<u8>> {
        let mut taken = Vec::new();
        self.messages.retain_mut(|(message_type, bytes)| {
            if *message_type == wanted {
                self.bytes -= bytes.len();
                taken.push(mem::take(bytes));
            }
            *message_type != wanted
        });
        taken
    }
}
