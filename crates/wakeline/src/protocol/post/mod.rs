//! Carries typed messages one way and the other, in datagrams of their own, so that a large or lost
//! message never holds up a frame. Both ends run this same code.

mod pace;
mod receiver;
mod sender;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use receiver::Receiver;
use sender::Sender;

use super::Low;
use crate::{
    Wire, push_bounded,
    wire::{self, BitReader, DecodeError},
};

pub(crate) const MAX_MESSAGE_BYTES: usize = (1 << 20) + 1024;
pub(crate) const MAX_UNRELIABLE_BYTES: usize = 900;
/// What fits a datagram beside its headers.
const PARCEL_BYTES: usize = 940;
/// How many parcels can wait for an acknowledgement: one for each bit of it.
const WINDOW: usize = 64;
/// How many unreliable messages wait to be sent, and to be taken. Beyond it the oldest go.
const MAX_NOTES: usize = 64;

/// A datagram of the post.
#[derive(Wire)]
pub(crate) struct Mail {
    receipt: Option<Receipt>,
    content: Option<Content>,
}

#[derive(Wire, Clone, Copy)]
struct Receipt {
    /// Every parcel before this one has been read.
    next: Low<12>,
    /// A bit for each from that one on that has arrived.
    arrived: u64,
}

#[derive(Wire)]
enum Content {
    /// A numbered piece of the stream of reliable messages.
    Parcel(Low<12>, #[wire(max_len = PARCEL_BYTES)] Vec<u8>),
    /// Whole unreliable messages, under a number that rises.
    Notes(u64, #[wire(max_len = PARCEL_BYTES)] Vec<u8>),
}

#[derive(Wire)]
struct Header {
    len: usize,
    message_type: usize,
    tick: u64,
}

pub(crate) struct Message {
    pub(crate) message_type: usize,
    /// The game gets it once this tick is confirmed, so that it knows the actors that it names.
    pub(crate) tick: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Message {
    /// Its bytes on the wire, for any number of receivers.
    pub(crate) fn seal(&self) -> Arc<[u8]> {
        let Self { message_type, tick, ref bytes } = *self;
        let mut sealed = wire::to_bytes(&Header { len: bytes.len(), message_type, tick });
        sealed.extend(bytes);
        sealed.into()
    }

    /// The first message of a stream and its size there, unless more of it has to come.
    fn open(stream: &[u8]) -> Result<Option<(Self, usize)>, DecodeError> {
        let mut reader = BitReader::new(stream);
        let Header { len, message_type, tick } = match Header::decode(&mut reader) {
            Err(DecodeError::Truncated) => return Ok(None),
            header => header?,
        };
        if len > MAX_MESSAGE_BYTES {
            return Err(DecodeError::Invalid);
        }
        let start = stream.len() - reader.remaining() / 8;
        let message = |bytes: &[u8]| Self { message_type, tick, bytes: bytes.into() };
        Ok(stream.get(start..start + len).map(|bytes| (message(bytes), start + len)))
    }
}

pub(crate) struct Post {
    sender: Sender,
    receiver: Receiver,
    notes_out: VecDeque<Arc<[u8]>>,
    notes_in: VecDeque<Message>,
    last_note_sent: u64,
    last_note_heard: u64,
}

impl Post {
    /// It sends at most `bytes_per_second`, and less where that would fill the link's queue.
    pub(crate) fn new(bytes_per_second: usize) -> Self {
        Self {
            sender: Sender::new(bytes_per_second),
            receiver: Receiver::default(),
            notes_out: VecDeque::new(),
            notes_in: VecDeque::new(),
            last_note_sent: 0,
            last_note_heard: 0,
        }
    }

    /// Says whether there was room for it.
    #[must_use]
    pub(crate) fn send_reliably(&mut self, sealed: Arc<[u8]>) -> bool {
        self.sender.push(sealed)
    }

    pub(crate) fn send_unreliably(&mut self, sealed: Arc<[u8]>) {
        push_bounded(&mut self.notes_out, MAX_NOTES, sealed);
    }

    /// Whether it has nothing to send, to repeat or to hand over.
    pub(crate) fn is_idle(&self) -> bool {
        self.sender.is_idle()
            && self.receiver.is_idle()
            && self.notes_out.is_empty()
            && self.notes_in.is_empty()
    }

    pub(crate) fn receive(&mut self, now: Duration, mail: Mail) {
        mail.receipt.into_iter().for_each(|receipt| self.sender.acknowledge(now, receipt));
        match mail.content {
            Some(Content::Parcel(number, bytes)) => self.receiver.receive(number, bytes),
            Some(Content::Notes(number, bytes)) if number > self.last_note_heard => {
                self.last_note_heard = number;
                let mut rest = &bytes[..];
                while let Ok(Some((message, len))) = Message::open(rest) {
                    push_bounded(&mut self.notes_in, MAX_NOTES, message);
                    rest = &rest[len..];
                }
            }
            _ => {}
        }
    }

    /// The next reliable message. Until it is taken the other end can send only a window more.
    pub(crate) fn take_reliable(&mut self) -> Result<Option<Message>, DecodeError> {
        self.receiver.take()
    }

    pub(crate) fn take_unreliable(&mut self) -> Option<Message> {
        self.notes_in.pop_front()
    }

    /// The next datagram that is due. Without room only a receipt goes.
    pub(crate) fn transmit(&mut self, now: Duration, has_room: bool) -> Option<Mail> {
        let content = has_room.then(|| self.notes().or_else(|| self.sender.parcel(now))).flatten();
        let receipt = self.receiver.receipt();
        (content.is_some() || receipt.is_some()).then_some(Mail { receipt, content })
    }

    fn notes(&mut self) -> Option<Content> {
        let mut bytes = self.notes_out.pop_front()?.to_vec();
        while let Some(next) =
            self.notes_out.pop_front_if(|it| bytes.len() + it.len() <= PARCEL_BYTES)
        {
            bytes.extend(&*next);
        }
        self.last_note_sent += 1;
        Some(Content::Notes(self.last_note_sent, bytes))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{MIN_DATAGRAM_BYTES, Random};

    proptest! {
        #[test]
        fn messages_come_once_and_in_order_whatever_is_lost_repeated_or_overtaken(
            sizes in prop::collection::vec(prop_oneof![0_usize..20, 900_usize..1000, 0_usize..9000], 1..30),
            seed: u64,
        ) {
            let (mut ends, mut random) = ([Post::new(100_000), Post::new(100_000)], Random::new(seed));
            let sent: Vec<_> = sizes.iter().map(|&len| vec![random.bits() as u8; len]).collect();
            for bytes in &sent {
                let message = Message { message_type: 3, tick: 0, bytes: bytes.clone() };
                prop_assert!(ends[0].send_reliably(message.seal()));
            }
            let (mut in_flight, mut taken) = (Vec::new(), Vec::new());
            for now in (0..30_000).map(|step| Duration::from_millis(20 * step)) {
                for from in [0, 1] {
                    while let Some(mail) = ends[from].transmit(now, true) {
                        let datagram = wire::to_bytes(&mail);
                        prop_assert!(datagram.len() < MIN_DATAGRAM_BYTES);
                        in_flight.extend(vec![(1 - from, datagram); random.below(3) as usize]);
                    }
                }
                for (to, datagram) in in_flight.extract_if(.., |_| random.chance(0.3)) {
                    ends[to].receive(now, wire::from_bytes(&datagram).unwrap());
                }
                taken.extend(ends[1].take_reliable().unwrap().map(|message| message.bytes));
                if ends.iter().all(Post::is_idle) {
                    break;
                }
            }
            prop_assert!(taken == sent && ends.iter().all(Post::is_idle));
        }
    }

    #[test]
    fn a_header_that_promises_gigabytes_is_refused_at_once() {
        let header = wire::to_bytes(&Header { len: 3 << 30, message_type: 0, tick: 0 });
        let mut post = Post::new(100_000);
        post.receive(
            Duration::ZERO,
            Mail { receipt: None, content: Some(Content::Parcel(Low::of(0), header)) },
        );
        assert!(post.take_reliable().is_err());
    }
}
