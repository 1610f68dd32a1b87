//! Puts fragments back in order, and cuts the stream into messages.

use std::{collections::VecDeque, mem};

use super::{Ack, FRAGMENT_BYTES, Header, Low, Message, Taken, WINDOW};
use crate::{ids::MessageId, wire::DecodeError};

#[derive(Default)]
pub(super) struct Receiver {
    /// The number of the first fragment that has not been read, which is where `waiting` starts.
    next: u64,
    waiting: VecDeque<Option<Vec<u8>>>,
    /// At most one message and one fragment.
    stream: Vec<u8>,
    /// Whether `stream` may begin with a whole message.
    is_ready: bool,
    /// How much is still to come of a message that is not wanted.
    unwanted_bytes: usize,
    owes_ack: bool,
}

impl Receiver {
    pub(super) fn is_idle(&self) -> bool {
        !self.owes_ack && !self.is_ready && self.waiting.front().is_none_or(Option::is_none)
    }

    pub(super) fn receive(&mut self, number: Low<12>, bytes: Vec<u8>) {
        self.owes_ack = true;
        let index = number.near(self.next).checked_sub(self.next);
        if let Some(index) = index.map(|index| index as usize).filter(|&index| index < WINDOW) {
            self.waiting.resize_with(self.waiting.len().max(index + 1), || None);
            self.waiting[index].get_or_insert(bytes);
        }
    }

    /// How much has come of the message that is on its way, and its size.
    pub(super) fn progress(&self) -> Option<(usize, usize)> {
        let (Header { len, .. }, start) = Header::read(&self.stream).ok()??;
        Some(((self.stream.len() - start).min(len), len))
    }

    pub(super) fn take(
        &mut self,
        accepts: impl Fn(MessageId, usize) -> bool,
    ) -> Result<Option<Taken>, DecodeError> {
        loop {
            if self.is_ready
                && let Some((header, start)) = Header::read(&self.stream)?
            {
                if !accepts(header.message_type, header.len) {
                    self.unwanted_bytes = start + header.len;
                    self.drop_unwanted();
                    return Ok(Some(Taken::Unwanted));
                }
                if let Some((message, len)) = Message::decode(&self.stream)? {
                    self.stream.drain(..len);
                    self.stream.shrink_to(2 * FRAGMENT_BYTES);
                    return Ok(Some(Taken::Message(message)));
                }
            }
            let fragment = self.waiting.pop_front_if(|slot| slot.is_some()).flatten();
            self.is_ready = fragment.is_some();
            let Some(fragment) = fragment else { return Ok(None) };
            self.stream.extend(fragment);
            self.drop_unwanted();
            self.next += 1;
            self.owes_ack = true;
        }
    }

    fn drop_unwanted(&mut self) {
        let dropped = self.unwanted_bytes.min(self.stream.len());
        self.stream.drain(..dropped);
        self.unwanted_bytes -= dropped;
    }

    pub(super) fn ack(&mut self) -> Option<Ack> {
        mem::take(&mut self.owes_ack).then(|| {
            let arrived = self
                .waiting
                .iter()
                .rev()
                .fold(0, |bits, slot| bits << 1 | u64::from(slot.is_some()));
            Ack { next: Low::of(self.next), arrived }
        })
    }
}
