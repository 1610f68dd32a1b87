//! Keeps the messages and effects that have arrived until the game takes them. Each sort has its own limit, so that no
//! number of effects can push out a reliable message.

use std::{collections::VecDeque, mem, time::Duration};

use super::notes::{ClientNote, Occurrence};
use crate::{
    ids::{MessageId, NetId},
    limits::push_bounded,
    probe::Probe,
};

const MAX_WAITING: usize = 4096;
const MAX_RELIABLE_BYTES: usize = 16 << 20;
/// A type that a running game has not asked for in this long is taken to be of no interest to it.
const PATIENCE: Duration = Duration::from_secs(10);
/// A game that was paused has not been ignoring anything.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

/// In place of the tick at which an effect is due: it depends on how its actor is next drawn.
const UNDECIDED: u64 = 0;

/// What a game asks for: the messages of one type, or the refusals of one type of command.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Topic {
    Messages(MessageId),
    Refusals(MessageId),
}

struct Item {
    /// Keeps the order between the two sorts.
    serial: u64,
    topic: Topic,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Inbox {
    /// Beyond the limit the server is kept waiting.
    reliable: VecDeque<Item>,
    reliable_bytes: usize,
    /// Effects and unreliable messages. Beyond the limit the oldest go.
    expendable: VecDeque<Item>,
    /// The effects of actors that are shown late, each with the tick that the picture must reach first.
    early: VecDeque<(u64, Occurrence, usize)>,
    serial: u64,
    /// How long the game has been running, and when in that time it last asked for each topic.
    running: Duration,
    asked: Vec<(Topic, Duration)>,
    pub(super) probe: Probe<ClientNote>,
}

impl Inbox {
    pub(super) fn pass_time(&mut self, frame: Duration) {
        self.running += frame.min(LONGEST_FRAME);
    }

    /// Whether it takes another reliable message. To make room it drops the topics that the game ignores, and
    /// `dropped` hears of each of their messages.
    pub(super) fn make_room(&mut self, mut dropped: impl FnMut(Topic)) -> bool {
        while self.reliable.len() >= MAX_WAITING || self.reliable_bytes >= MAX_RELIABLE_BYTES {
            let is_ignored = |item: &Item| {
                let asked = self.asked.iter().find(|(topic, _)| *topic == item.topic);
                self.running >= asked.map_or(Duration::ZERO, |&(_, at)| at) + PATIENCE
            };
            let Some(index) = self.reliable.iter().position(is_ignored) else { return false };
            let item = self.reliable.remove(index).expect("it was just found");
            self.reliable_bytes -= item.bytes.len();
            dropped(item.topic);
        }
        true
    }

    pub(super) fn push_reliable(&mut self, topic: Topic, bytes: Vec<u8>) {
        self.serial += 1;
        self.reliable_bytes += bytes.len();
        self.reliable.push_back(Item { serial: self.serial, topic, bytes });
    }

    pub(super) fn push_expendable(&mut self, message_type: MessageId, bytes: Vec<u8>) {
        self.serial += 1;
        let item = Item { serial: self.serial, topic: Topic::Messages(message_type), bytes };
        push_bounded(&mut self.expendable, MAX_WAITING, item);
    }

    /// `twins` is for the [auditor](ClientNote::Heard).
    pub(super) fn hear(&mut self, occurrence: Occurrence, twins: usize) {
        self.probe.note(|| ClientNote::Heard { occurrence: occurrence.clone(), twins });
        self.push_expendable(occurrence.message_type, occurrence.bytes);
    }

    /// Beyond the limit the oldest are heard too soon.
    pub(super) fn hear_at(&mut self, tick: u64, occurrence: Occurrence, twins: usize) {
        if self.early.len() == MAX_WAITING {
            let (_, oldest, twins) = self.early.pop_front().expect("it is full");
            self.hear(oldest, twins);
        }
        self.early.insert(
            self.early.partition_point(|(due, ..)| *due <= tick),
            (tick, occurrence, twins),
        );
    }

    /// For an actor that is not shown late now, but may be again before it is next drawn.
    pub(super) fn hear_when_drawn(&mut self, occurrence: Occurrence, twins: usize) {
        self.hear_at(UNDECIDED, occurrence, twins);
    }

    /// The picture of the actors that are shown late has reached the end of `tick`. For each of those, `late_since`
    /// gives the first tick that has it.
    pub(super) fn reach(&mut self, tick: u64, late_since: impl Fn(NetId) -> Option<u64>) {
        while let Some((due, occurrence, twins)) = self.early.pop_front_if(|it| it.0 <= tick) {
            let first = if due == UNDECIDED { late_since(occurrence.actor) } else { None };
            match first.map(|first| first.max(occurrence.cause.tick)) {
                Some(due) if due > tick => self.hear_at(due, occurrence, twins),
                _ => self.hear(occurrence, twins),
            }
        }
    }

    pub(super) fn take(&mut self, wanted: Topic) -> Vec<Vec<u8>> {
        self.asked.retain(|(topic, _)| *topic != wanted);
        self.asked.push((wanted, self.running));
        let mut taken = Vec::new();
        let mut take_from = |items: &mut VecDeque<Item>| {
            let mut bytes = 0;
            items.retain_mut(|item| {
                if item.topic == wanted {
                    bytes += item.bytes.len();
                    taken.push((item.serial, mem::take(&mut item.bytes)));
                }
                item.topic != wanted
            });
            bytes
        };
        self.reliable_bytes -= take_from(&mut self.reliable);
        take_from(&mut self.expendable);
        taken.sort_by_key(|(serial, _)| *serial);
        taken.into_iter().map(|(_, bytes)| bytes).collect()
    }
}
