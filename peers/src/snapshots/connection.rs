//! One end of a connection in which every packet is a delta against a state that the other end has.
//!
//! Nothing is ever resent. Each packet has a sequence number, acknowledges the newest packet that was decoded, and
//! names its baseline. It says all that has changed since that baseline, so it makes up for any that were lost.

use std::collections::VecDeque;

use super::range::{Coder, Decoder, Encoder};

/// A connection would have to time out after half of this many packets in a row were lost, which is 3.2 s.
const SEQUENCE_BITS: u32 = 7;
/// A packet with no baseline as young as this starts from the empty state, and says that its age is this.
pub const OLDEST: u32 = 32;
/// A link counts as lossy for this many packets after a loss, which is 10 s.
const WARY_PACKETS: u32 = 200;

/// Which state a packet is a delta against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// The newest that the other end has acknowledged, as in Quake III. A loss delays nothing but itself.
    Acknowledged,
    /// The last that was sent, which is a round trip fresher, unless the other end has lately lost a packet. The first
    /// loss then stalls it for a round trip.
    Eager,
}

#[derive(Clone, Copy, Default)]
struct Header {
    sequence: u32,
    acknowledged: u32,
    /// How many packets before this one its baseline is.
    age: u32,
    /// Whether its sender has lately missed a packet.
    is_lossy: bool,
}

impl Header {
    fn code(self, coder: &mut impl Coder) -> Self {
        Self {
            sequence: coder.raw(SEQUENCE_BITS, self.sequence),
            acknowledged: coder.raw(SEQUENCE_BITS, self.acknowledged),
            age: coder.gamma(self.age),
            is_lossy: coder.raw(1, self.is_lossy.into()) == 1,
        }
    }
}

/// The number with these low bits that is nearest to `near`.
fn unwrap(low_bits: u32, near: u32) -> u32 {
    let unused = u32::BITS - SEQUENCE_BITS;
    near.saturating_add_signed((low_bits.wrapping_sub(near) << unused) as i32 >> unused)
}

/// The states after some of the packets, by their sequence numbers, oldest first. Those start at 1.
#[derive(Default)]
struct States<S>(VecDeque<(u32, S)>);

impl<S> States<S> {
    fn get(&self, sequence: u32) -> Option<&S> {
        self.0.iter().rfind(|(known, _)| *known == sequence).map(|(_, state)| state)
    }

    fn newest(&self) -> u32 {
        self.0.back().map_or(0, |(sequence, _)| *sequence)
    }

    fn forget_before(&mut self, sequence: u32) {
        while self.0.pop_front_if(|(known, _)| *known < sequence).is_some() {}
    }

    fn push(&mut self, sequence: u32, state: S) {
        self.0.push_back((sequence, state));
        self.forget_before(sequence.saturating_sub(OLDEST));
    }
}

pub struct Connection<Out, In> {
    baseline: Baseline,
    sent: States<Out>,
    acknowledged: u32,
    is_lossy_there: bool,
    decoded: States<In>,
    /// The newest packet that has arrived, even if its baseline had not.
    heard: u32,
    wary_until: u32,
}

impl<Out: Default, In: Default> Connection<Out, In> {
    pub fn new(baseline: Baseline) -> Self {
        Self {
            baseline,
            sent: States::default(),
            acknowledged: 0,
            is_lossy_there: false,
            decoded: States::default(),
            heard: 0,
            wary_until: 0,
        }
    }

    /// Makes the next packet. `write` is given the baseline and its age, and gives the state that it wrote.
    pub fn send(&mut self, write: impl FnOnce(&mut Encoder, &Out, u32) -> Out) -> Vec<u8> {
        let sequence = self.sent.newest() + 1;
        let is_eager = self.baseline == Baseline::Eager && !self.is_lossy_there;
        let base = if is_eager { sequence - 1 } else { self.acknowledged };
        let (age, baseline) = match self.sent.get(base) {
            Some(state) if sequence - base < OLDEST => (sequence - base, state),
            _ => (OLDEST, &Out::default()),
        };
        let (acknowledged, is_lossy) = (self.decoded.newest(), self.heard < self.wary_until);
        let mut encoder = Encoder::new();
        Header { sequence, acknowledged, age, is_lossy }.code(&mut encoder);
        let state = write(&mut encoder, baseline, age);
        self.sent.push(sequence, state);
        encoder.finish()
    }

    /// Takes a packet, and gives its sequence number unless it is late or its baseline is missing.
    pub fn receive(
        &mut self,
        packet: &[u8],
        read: impl FnOnce(&mut Decoder<'_>, &In, u32) -> In,
    ) -> Option<u32> {
        let mut decoder = Decoder::new(packet);
        let header = Header::default().code(&mut decoder);
        let sequence = unwrap(header.sequence, self.heard);
        if sequence <= self.heard {
            return None;
        }
        if sequence > self.heard + 1 {
            self.wary_until = sequence + WARY_PACKETS;
        }
        self.heard = sequence;
        self.is_lossy_there = header.is_lossy;
        self.acknowledged = unwrap(header.acknowledged, self.sent.newest());
        self.sent.forget_before(self.acknowledged.min(self.sent.newest()));

        let baseline = match header.age {
            OLDEST => &In::default(),
            age => self.decoded.get(sequence.checked_sub(age)?)?,
        };
        let state = read(&mut decoder, baseline, header.age);
        self.decoded.push(sequence, state);
        Some(sequence)
    }

    /// What a packet said, until a later one is acknowledged.
    pub fn sent(&self, sequence: u32) -> Option<&Out> {
        self.sent.get(sequence)
    }

    /// The newest packet that was decoded, and what it said.
    pub fn newest(&self) -> Option<(u32, &In)> {
        self.decoded.0.back().map(|(sequence, state)| (*sequence, state))
    }
}
