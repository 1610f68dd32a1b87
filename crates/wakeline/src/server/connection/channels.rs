//! The server's end of each client's message channel. A client that never has a message has no channel, and a tick
//! visits only the channels that have something to do.

use std::{mem, sync::Arc, time::Duration};

use rustc_hash::FxHashMap;

use super::{Connections, uplinks::Uplinks};
use crate::{
    input::Input,
    protocol::{
        channel::{Channel, ChannelPacket, Message},
        packet::Down,
    },
    server::carrier::Carrier,
    stable_vec::Id,
    wire::{BitWriter, Wire},
};

/// How many of one client's reliable messages are handled in a tick, and how many unreliable ones. The rest wait.
const MAX_HANDLED_PER_TICK: usize = 2;

struct Entry {
    channel: Box<Channel>,
    is_busy: bool,
}

/// They go by the ids of the connections.
pub(in crate::server) struct Channels {
    all: FxHashMap<Id, Entry>,
    /// The channels that have something to send, to repeat or to hand over.
    busy: Vec<Id>,
    bytes_per_second: usize,
}

impl Channels {
    pub(in crate::server) fn new(bytes_per_second: usize) -> Self {
        Self { all: FxHashMap::default(), busy: Vec::new(), bytes_per_second }
    }

    pub(in crate::server) fn remove(&mut self, id: Id) {
        self.all.remove(&id);
    }

    pub(in crate::server) fn is_busy(&self, id: Id) -> bool {
        self.all.get(&id).is_some_and(|entry| entry.is_busy)
    }

    pub(in crate::server) fn receive(&mut self, id: Id, now: Duration, packet: ChannelPacket) {
        self.wake(id).receive(now, packet);
    }

    /// Says whether there was room for the message.
    #[must_use]
    pub(in crate::server) fn send_reliably(&mut self, id: Id, encoded: Arc<[u8]>) -> bool {
        self.wake(id).send_reliably(encoded)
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
            self.wake(id).send_unreliably(encoded);
        }
    }

    /// Gives `handle` the messages that have come, and returns the clients that sent one which cannot be read.
    pub(in crate::server) fn take_messages(
        &mut self,
        mut handle: impl FnMut(Id, Message),
    ) -> Vec<Id> {
        let mut unreadable = Vec::new();
        for &id in &self.busy {
            let Some(Entry { channel, .. }) = self.all.get_mut(&id) else { continue };
            for _ in 0..MAX_HANDLED_PER_TICK {
                match channel.take_reliable() {
                    Ok(Some(message)) => handle(id, message),
                    Ok(None) => {}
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
            let Some(Entry { channel, is_busy }) = self.all.get_mut(&id) else { return false };
            let downlink = &mut connections[id].downlink;
            let is_listening = uplinks[id].has_played() && !uplinks[id].is_silent(now);
            while let Some(packet) =
                channel.transmit(now, is_listening && downlink.has_room_for_messages(carrier))
            {
                writer.clear();
                Down::Channel.write(writer);
                packet.encode(writer);
                downlink.send(writer.finish(), carrier);
            }
            *is_busy = !channel.is_idle();
            *is_busy
        });
    }

    /// A client's channel, which the next tick will look at.
    fn wake(&mut self, id: Id) -> &mut Channel {
        let new = || Entry { channel: Channel::new(self.bytes_per_second).into(), is_busy: false };
        let entry = self.all.entry(id).or_insert_with(new);
        if !mem::replace(&mut entry.is_busy, true) {
            self.busy.push(id);
        }
        &mut entry.channel
    }
}
