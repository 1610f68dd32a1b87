//! The server's end of each client's message channel. A client that never has a message has no channel, and a tick
//! visits only the channels that have something to do.

use std::{iter, mem, sync::Arc, time::Duration};

use rustc_hash::FxHashMap;

use super::{Connections, downlink::write_packet, uplinks::Uplinks};
use crate::{
    ids::MessageId,
    input::Input,
    protocol::{
        channel::{Channel, ChannelPacket, Message, Parting, Taken},
        pacer::Space,
        packet::Down,
    },
    server::carrier::Carrier,
    stable_vec::Id,
    wire::BitWriter,
};

/// How many of one client's reliable messages are handled in a second, and how many unreliable ones. The rest wait.
/// A tick handles two at least.
const HANDLED_PER_SECOND: u32 = 120;
/// How many are handled at once as their client leaves: all that a fragment which it has had acknowledged can hold.
const MAX_HANDLED_AT_PARTING: usize = 512;

struct Entry {
    channel: Box<Channel>,
    is_busy: bool,
    /// How many reliable messages found no room. None is sent after the first, so that no gap is hidden.
    refused: usize,
}

/// They go by the ids of the connections.
pub(in crate::server) struct Channels {
    all: FxHashMap<Id, Entry>,
    /// The channels that have something to send, to repeat or to hand over.
    busy: Vec<Id>,
    handled_per_tick: u32,
}

impl Channels {
    pub(in crate::server) fn new(tick_rate: u32) -> Self {
        let handled_per_tick = HANDLED_PER_SECOND.div_ceil(tick_rate).max(2);
        Self { all: FxHashMap::default(), busy: Vec::new(), handled_per_tick }
    }

    /// Gives a client's channel if it had one, and how many messages that refused.
    pub(in crate::server) fn remove(&mut self, id: Id) -> Option<(Box<Channel>, usize)> {
        self.all.remove(&id).map(|entry| (entry.channel, entry.refused))
    }

    /// Gives the reliable messages of a client that leaves, with those in its goodbye.
    pub(in crate::server) fn take_last_messages(
        &mut self,
        id: Id,
        parting: Option<Parting>,
        accepts: impl Fn(MessageId, usize) -> bool,
    ) -> Vec<Message> {
        if parting.is_none() && !self.all.contains_key(&id) {
            return Vec::new();
        }
        let channel = &mut self.wake(id).channel;
        if let Some(parting) = parting {
            channel.receive_parting(parting);
        }
        iter::from_fn(|| channel.take_wanted(&accepts).ok().flatten())
            .take(MAX_HANDLED_AT_PARTING)
            .filter_map(Taken::wanted)
            .collect()
    }

    pub(in crate::server) fn is_overwhelmed(&self, id: Id) -> bool {
        self.all.get(&id).is_some_and(|entry| entry.refused > 0)
    }

    /// A client's channel, if it has anything to do.
    #[inline]
    pub(in crate::server) fn busy(&mut self, id: Id) -> Option<&mut Channel> {
        if self.busy.is_empty() {
            return None;
        }
        self.all.get_mut(&id).filter(|entry| entry.is_busy).map(|entry| &mut *entry.channel)
    }

    /// `accepts` says whether the rules have a use for a message of a type and a size, here and below.
    pub(in crate::server) fn receive(
        &mut self,
        id: Id,
        now: Duration,
        packet: ChannelPacket,
        accepts: impl Fn(MessageId, usize) -> bool,
    ) {
        self.wake(id).channel.receive(now, packet, accepts);
    }

    /// Says whether there was room for the message.
    #[must_use]
    pub(in crate::server) fn send_reliably(&mut self, id: Id, encoded: Arc<[u8]>) -> bool {
        let entry = self.wake(id);
        let is_taken = entry.refused == 0 && entry.channel.send_reliably(encoded);
        entry.refused += usize::from(!is_taken);
        is_taken
    }

    /// A client that has fallen silent would get it late or never, so it gets none.
    pub(in crate::server) fn send_unreliably<I: Input>(
        &mut self,
        id: Id,
        encoded: Arc<[u8]>,
        now: Duration,
        uplinks: &Uplinks<I>,
    ) {
        if !uplinks[id].is_silent(now) {
            self.wake(id).channel.send_unreliably(encoded);
        }
    }

    /// Gives `handle` the messages that have come, and returns the clients that sent one which cannot be read.
    pub(in crate::server) fn take_messages(
        &mut self,
        accepts: impl Fn(Id, MessageId, usize) -> bool,
        mut handle: impl FnMut(Id, Message),
    ) -> Vec<Id> {
        let mut unreadable = Vec::new();
        for &id in &self.busy {
            let Some(Entry { channel, .. }) = self.all.get_mut(&id) else { continue };
            for _ in 0..self.handled_per_tick {
                match channel.take_wanted(|message_type, bytes| accepts(id, message_type, bytes)) {
                    Ok(Some(Taken::Message(message))) => handle(id, message),
                    Ok(Some(Taken::Unwanted) | None) => {}
                    Err(_) => unreadable.push(id),
                }
                if let Some(message) = channel.take_unreliable() {
                    handle(id, message);
                }
            }
        }
        unreadable.dedup();
        unreadable
    }

    /// Sends what the frames have left room for.
    pub(in crate::server) fn transmit<I: Input>(
        &mut self,
        now: Duration,
        connections: &mut Connections,
        uplinks: &Uplinks<I>,
        writer: &mut BitWriter,
        carrier: &mut impl Carrier,
    ) {
        self.busy.retain(|&id| {
            let Some(Entry { channel, is_busy, .. }) = self.all.get_mut(&id) else { return false };
            let downlink = &mut connections[id].downlink;
            let is_listening = uplinks[id].has_played() && !uplinks[id].is_silent(now);
            // On a slow link an ack waits to ride with the frames.
            let is_alone = !downlink.pace().is_slow || downlink.stream.is_restarting();
            loop {
                let space = if is_listening {
                    downlink.space_alone(now, &uplinks[id], carrier)
                } else {
                    Space::default()
                };
                let Some(packet) = channel.transmit(now, space, is_alone) else { break };
                writer.clear();
                write_packet(Down::Channel, &packet, false, writer);
                downlink.send(writer.finish(), carrier);
            }
            *is_busy = !channel.is_idle();
            *is_busy
        });
    }

    /// A client's channel, which the next tick will look at.
    fn wake(&mut self, id: Id) -> &mut Entry {
        let new = || Entry { channel: Channel::new().into(), is_busy: false, refused: 0 };
        let entry = self.all.entry(id).or_insert_with(new);
        if !mem::replace(&mut entry.is_busy, true) {
            self.busy.push(id);
        }
        entry
    }
}
