//! bevy_replicon, with an entity for each pawn.
//!
//! Replicon leaves reliability to its transport. What a transport would add for that is not counted.

mod apps;
mod forms;

use std::{marker::PhantomData, mem};

use apps::{Shown, Steer};
use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_replicon::{
    client::confirm_history::ConfirmHistory,
    prelude::*,
    server::{
        server_tick::ServerTick,
        visibility::{
            client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
        },
    },
    shared::{replication::registry::ReplicationRegistry, server_entity_map::ServerEntityMap},
};
use forms::Form;
pub use forms::{Packed, Plain};

use crate::{
    game::{Command, Game, Place, Played, TICKS_PER_FRAME, Views},
    picture::Frame,
    pipe::{Delivery, Message, PACKET_BYTES},
    run::Peer,
};

struct Player {
    app: App,
    last_command: Command,
    /// The server's entities for the client and for its pawn.
    connection: Entity,
    body: Entity,
}

pub struct Replicon<P, F> {
    server: App,
    players: Vec<Player>,
    /// The player that each of the server's connections and bodies belongs to.
    owners: EntityHashMap<usize>,
    /// As replicon was last told. Until it is told, it shows everything to everyone.
    places: Vec<Option<Place>>,
    in_view: FilterBit,
    types: PhantomData<(P, F)>,
}

impl<P: Played, F: Form<P>> Replicon<P, F> {
    pub fn new(game: &Game<P>) -> Self {
        let mut server = apps::server::<P, F>();
        let world = server.world_mut();
        let in_view = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        // The bodies come first, so that their ids are short on the wire.
        let spawn = |pawn| world.spawn((Replicated, Shown(F::of(pawn)))).id();
        let bodies: Vec<_> = game.pawns.iter().map(spawn).collect();
        let (mut players, mut owners) = (Vec::new(), EntityHashMap::new());
        for (index, body) in bodies.into_iter().enumerate() {
            let connection = world.spawn(ConnectedClient { max_size: PACKET_BYTES }).id();
            owners.extend([(connection, index), (body, index)]);
            let app = apps::client::<P, F>();
            players.push(Player { app, last_command: Command::default(), connection, body });
        }
        let places = vec![None; players.len()];
        Self { server, players, owners, places, in_view, types: PhantomData }
    }

    /// Tells replicon only of the pairs whose visibility has changed, as its manual advises.
    fn follow_views(&mut self, views: &Views) {
        let now = &views.places;
        let before = mem::replace(&mut self.places, now.iter().copied().map(Some).collect());
        for moved in (0..now.len()).filter(|&player| before[player] != Some(now[player])) {
            for (viewer, other) in (0..now.len()).flat_map(|other| [(moved, other), (other, moved)])
            {
                let sees = views.sees(now[viewer], now[other]);
                let saw = before[viewer].zip(before[other]).is_none_or(|(a, b)| views.sees(a, b));
                if sees != saw {
                    (self.server.world_mut())
                        .get_mut::<ClientVisibility>(self.players[viewer].connection)
                        .expect("every connection is authorised")
                        .set(self.players[other].body, self.in_view, sees);
                }
            }
        }
    }

    fn show(&mut self, pawns: &[P]) {
        let world = self.server.world_mut();
        for (player, pawn) in self.players.iter().zip(pawns) {
            let mut shown = world.get_mut::<Shown<F>>(player.body).expect("bodies stay");
            shown.set_if_neq(Shown(F::of(pawn)));
        }
        world.resource_mut::<ServerTick>().increment();
    }
}

fn message(client: usize, channels: &[Channel], id: usize, bytes: &[u8]) -> Message {
    let delivery = Delivery::Channel { id, is_reliable: channels[id] != Channel::Unreliable };
    Message { client, bytes: bytes.into(), delivery }
}

fn channel_of(message: &Message) -> usize {
    match message.delivery {
        Delivery::Channel { id, .. } => id,
        Delivery::Packet => unreachable!("replicon sends everything on a channel"),
    }
}

impl<P: Played, F: Form<P>> Peer<P> for Replicon<P, F> {
    fn run_client(
        &mut self,
        _: u64,
        client: usize,
        arrivals: Vec<Message>,
        command: Command,
    ) -> Vec<Message> {
        let Player { app, last_command, .. } = &mut self.players[client];
        let has_changed = mem::replace(last_command, command) != command;
        // An update with nothing to do sends nothing, and would only slow the run.
        if arrivals.is_empty() && !has_changed {
            return Vec::new();
        }
        for arrival in arrivals {
            let mut inbox = app.world_mut().resource_mut::<ClientMessages>();
            inbox.insert_received(channel_of(&arrival), arrival.bytes);
        }
        if has_changed {
            app.world_mut().write_message(Steer(command));
        }
        app.update();
        let channels = self.server.world().resource::<RepliconChannels>().client_channels();
        let mut outbox = app.world_mut().resource_mut::<ClientMessages>();
        outbox.drain_sent().map(|(id, bytes)| message(client, channels, id, &bytes)).collect()
    }

    fn frame(&mut self, client: usize) -> Option<Frame> {
        let world = self.players[client].app.world();
        let (mut newest, mut places) = (None, std::collections::BTreeMap::new());
        for (body, &replica) in world.resource::<ServerEntityMap>().to_client() {
            let Some(Shown(form)) = world.get::<Shown<F>>(replica) else { continue };
            newest =
                newest.max(world.get::<ConfirmHistory>(replica).map(|it| it.last_tick().get()));
            places.insert(self.owners[body], form.point());
        }
        Some(Frame { tick: u64::from(newest?) * TICKS_PER_FRAME, places })
    }

    fn run_server(
        &mut self,
        tick: u64,
        arrivals: Vec<Message>,
        game: &mut Game<P>,
    ) -> Vec<Message> {
        if tick.is_multiple_of(TICKS_PER_FRAME) {
            self.follow_views(&game.views);
            self.show(&game.pawns);
        }
        let mut inbox = self.server.world_mut().resource_mut::<ServerMessages>();
        for arrival in arrivals {
            let connection = self.players[arrival.client].connection;
            inbox.insert_received(connection, channel_of(&arrival), arrival.bytes);
        }
        self.server.update();

        let world = self.server.world_mut();
        for steer in world.resource_mut::<Messages<FromClient<Steer>>>().drain() {
            let connection = steer.client_id.entity().expect("the server does not play");
            game.queue(self.owners[&connection], steer.message.0);
        }
        let channels = world.resource::<RepliconChannels>().server_channels().to_vec();
        let mut outbox = world.resource_mut::<ServerMessages>();
        (outbox.drain_sent())
            .map(|(connection, id, bytes)| message(self.owners[&connection], &channels, id, &bytes))
            .collect()
    }
}
