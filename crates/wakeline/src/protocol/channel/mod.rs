//! Carries typed messages one way and the other, in datagrams of their own, so that a large or lost
//! message never holds up a frame. Both ends run this same code.

mod pacer;
mod receiver;
mod sender;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use receiver::Receiver;
use sender::Sender;

use super::counter::Low;
use crate::{
    ids::MessageId,
    limits::{MAX_MESSAGE_BYTES, push_bounded},
    wire::{self, BitReader, DecodeError, Wire},
};

/// What fits a datagram beside its headers.
const FRAGMENT_BYTES: usize = 940;
/// How many fragments can wait for an acknowledgement: one for each bit of it.
const WINDOW: usize = 64;
/// How many unreliable messages wait to be sent, and to be taken. Beyond it the oldest go.
const MAX_UNRELIABLE_WAITING: usize = 64;

/// So little that a goodbye fits where a transport puts its reason for closing, even as hex.
const PARTING_BYTES: usize = 448;
const MAX_PARTING_FRAGMENTS: usize = 8;

/// A datagram of the channel.
#[derive(Wire)]
pub(crate) struct ChannelPacket {
    ack: Option<Ack>,
    content: Option<Content>,
}

#[derive(Wire, Clone, Copy)]
struct Ack {
    /// Every fragment before this one has been read.
    next: Low<12>,
    /// A bit for each from that one on that has arrived.
    arrived: u64,
}

#[derive(Wire)]
enum Content {
    /// A numbered piece of the stream of reliable messages.
    Fragment(Low<12>, #[wire(max_len = FRAGMENT_BYTES)] Vec<u8>),
    /// Whole unreliable messages, under a number that rises.
    Unreliable(u64, #[wire(max_len = FRAGMENT_BYTES)] Vec<u8>),
}

/// The fragments that a client sends with its goodbye, because it will not be there to repeat them.
#[derive(Wire)]
pub(crate) struct Parting(#[wire(max_len = MAX_PARTING_FRAGMENTS)] Vec<(Low<12>, Vec<u8>)>);

#[derive(Wire)]
struct Header {
    len: usize,
    message_type: MessageId,
    tick: u64,
}

pub(crate) struct Message {
    pub(crate) message_type: MessageId,
    /// The game gets it once this tick is confirmed, so that the actors which the message names are there.
    pub(crate) tick: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Message {
    /// The message's bytes on the wire, for any number of receivers.
    pub(crate) fn encode(&self) -> Arc<[u8]> {
        let Self { message_type, tick, ref bytes } = *self;
        let mut encoded = wire::to_bytes(&Header { len: bytes.len(), message_type, tick });
        encoded.extend(bytes);
        encoded.into()
    }

    /// The first message of a stream and its size there, unless more of it has to come.
    fn decode(stream: &[u8]) -> Result<Option<(Self, usize)>, DecodeError> {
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

pub(crate) struct Channel {
    sender: Sender,
    receiver: Receiver,
    unreliable_out: VecDeque<Arc<[u8]>>,
    unreliable_in: VecDeque<Message>,
    last_unreliable_sent: u64,
    last_unreliable_heard: u64,
}

impl Channel {
    /// It sends at most `bytes_per_second`, and less where that would fill the link's queue.
    pub(crate) fn new(bytes_per_second: usize) -> Self {
        Self {
            sender: Sender::new(bytes_per_second),
            receiver: Receiver::default(),
            unreliable_out: VecDeque::new(),
            unreliable_in: VecDeque::new(),
            last_unreliable_sent: 0,
            last_unreliable_heard: 0,
        }
    }

    /// Says whether there was room for it.
    #[must_use]
    pub(crate) fn send_reliably(&mut self, encoded: Arc<[u8]>) -> bool {
        self.sender.push(encoded)
    }

    pub(crate) fn send_unreliably(&mut self, encoded: Arc<[u8]>) {
        push_bounded(&mut self.unreliable_out, MAX_UNRELIABLE_WAITING, encoded);
    }

    /// Whether it has nothing to send, to repeat or to hand over.
    pub(crate) fn is_idle(&self) -> bool {
        self.sender.is_idle()
            && self.receiver.is_idle()
            && self.unreliable_out.is_empty()
            && self.unreliable_in.is_empty()
    }

    /// How many of the reliable messages that it was given the other end is not known to have read.
    pub(crate) fn unacknowledged(&self) -> usize {
        self.sender.unacknowledged()
    }

    pub(crate) fn part(&mut self) -> Parting {
        Parting(self.sender.part())
    }

    pub(crate) fn receive_parting(&mut self, Parting(fragments): Parting) {
        for (number, bytes) in fragments {
            self.receiver.receive(number, bytes);
        }
    }

    /// Takes only a packet's acknowledgement, for an end that would not hand its content on.
    pub(crate) fn receive_ack(&mut self, now: Duration, packet: &ChannelPacket) {
        if let Some(ack) = packet.ack {
            self.sender.acknowledge(now, ack);
        }
    }

    pub(crate) fn receive(&mut self, now: Duration, packet: ChannelPacket) {
        self.receive_ack(now, &packet);
        match packet.content {
            Some(Content::Fragment(number, bytes)) => self.receiver.receive(number, bytes),
            Some(Content::Unreliable(number, bytes)) if number > self.last_unreliable_heard => {
                self.last_unreliable_heard = number;
                let mut rest = &bytes[..];
                while let Ok(Some((message, len))) = Message::decode(rest) {
                    push_bounded(&mut self.unreliable_in, MAX_UNRELIABLE_WAITING, message);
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
        self.unreliable_in.pop_front()
    }

    /// The next datagram that is due. Without room only an ack goes.
    pub(crate) fn transmit(&mut self, now: Duration, has_room: bool) -> Option<ChannelPacket> {
        let content = if has_room {
            self.pack_unreliable().or_else(|| self.sender.fragment(now))
        } else {
            None
        };
        let ack = self.receiver.ack();
        (content.is_some() || ack.is_some()).then_some(ChannelPacket { ack, content })
    }

    fn pack_unreliable(&mut self) -> Option<Content> {
        let mut bytes = self.unreliable_out.pop_front()?.to_vec();
        while let Some(next) =
            self.unreliable_out.pop_front_if(|it| bytes.len() + it.len() <= FRAGMENT_BYTES)
        {
            bytes.extend(&*next);
        }
        self.last_unreliable_sent += 1;
        Some(Content::Unreliable(self.last_unreliable_sent, bytes))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{math::Random, protocol::MIN_DATAGRAM_BYTES};

    proptest! {
        #[test]
        fn messages_come_once_and_in_order_whatever_is_lost_repeated_or_overtaken(
            sizes in prop::collection::vec(prop_oneof![0_usize..20, 900_usize..1000, 0_usize..9000], 1..30),
            seed: u64,
        ) {
            let (mut ends, mut random) = ([Channel::new(100_000), Channel::new(100_000)], Random::new(seed));
            let sent: Vec<_> = sizes.iter().map(|&len| vec![random.bits() as u8; len]).collect();
            for bytes in &sent {
                let message = Message { message_type: MessageId(3), tick: 0, bytes: bytes.clone() };
                prop_assert!(ends[0].send_reliably(message.encode()));
            }
            let (mut in_flight, mut taken) = (Vec::new(), Vec::new());
            for now in (0..30_000).map(|step| Duration::from_millis(20 * step)) {
                for from in [0, 1] {
                    while let Some(packet) = ends[from].transmit(now, true) {
                        let datagram = wire::to_bytes(&packet);
                        prop_assert!(datagram.len() < MIN_DATAGRAM_BYTES);
                        in_flight.extend(vec![(1 - from, datagram); random.below(3) as usize]);
                    }
                }
                for (to, datagram) in in_flight.extract_if(.., |_| random.chance(0.3)) {
                    ends[to].receive(now, wire::from_bytes(&datagram).unwrap());
                }
                taken.extend(ends[1].take_reliable().unwrap().map(|message| message.bytes));
                if ends.iter().all(Channel::is_idle) {
                    break;
                }
            }
            prop_assert!(taken == sent && ends.iter().all(Channel::is_idle));
        }
    }

    #[test]
    fn a_header_that_promises_gigabytes_is_refused_at_once() {
        let header = wire::to_bytes(&Header { len: 3 << 30, message_type: MessageId(0), tick: 0 });
        let mut channel = Channel::new(100_000);
        channel.receive(
            Duration::ZERO,
            ChannelPacket { ack: None, content: Some(Content::Fragment(Low::of(0), header)) },
        );
        assert!(channel.take_reliable().is_err());
    }
}
