//! A workload as a Bevy server and clients that use bevy_replicon.

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::{
    prelude::*,
    server::{
        server_tick::ServerTick,
        visibility::{
            client_visibility::ClientVisibility, filters_mask::FilterBit, registry::FilterRegistry,
        },
    },
    shared::replication::registry::ReplicationRegistry,
};
use serde::{Deserialize, Serialize};
use wakeline::{
    Point, Random,
    grid::{Cell, Grid, Space},
    wire,
};
use wakeline_bench::{CELL_SIZE, TICK_RATE};

use crate::forms::{Payload, Replicable};

const TICKS_PER_FRAME: u32 = 3;
/// As in Wakeline, a view follows its pawn only this far into the next cell.
const VIEW_REACH: f32 = 0.625 * CELL_SIZE;
const COLLISION_CELL_SIZE: f32 = CELL_SIZE / 2.0;

/// The one component that replicates.
#[derive(Component, Serialize, Deserialize, Clone, PartialEq)]
pub struct Shown<S>(S);

/// A client sends one, reliably, when its controls change.
#[derive(Message, Serialize, Deserialize)]
pub struct Steer<I>(pub I);

#[derive(Component)]
struct Seat(usize);

#[derive(Clone, Copy, PartialEq)]
struct Place {
    cell: Cell,
    view: Cell,
}

pub struct Player<P: Replicable> {
    pub client: Entity,
    pub pawn: P,
    body: Entity,
    controls: P::Controls,
    /// Until it has one, replicon shows it everything, and shows it to everyone.
    place: Option<Place>,
}

/// The simulation, which never leaves the server.
#[derive(Resource)]
pub struct Sea<P: Replicable> {
    pub players: Vec<Player<P>>,
    cells: u32,
    space: Space,
    grid: Grid<usize>,
    in_view: FilterBit,
    ticks: u32,
}

fn position(pawn: &impl Replicable) -> Point {
    pawn.position().expect("every pawn has a position")
}

impl<P: Replicable> Sea<P> {
    fn sees(&self, viewer: Option<Place>, other: Option<Place>) -> bool {
        let is_near = |a: i32, b: i32| a.abs_diff(b) <= 1 || a.abs_diff(b) == self.cells - 1;
        viewer.zip(other).is_none_or(|(viewer, other)| {
            is_near(viewer.view.x, other.cell.x) && is_near(viewer.view.y, other.cell.y)
        })
    }
}

fn app<P: Replicable, S: Payload>(replicon: bevy::app::PluginGroupBuilder) -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        replicon.set(RepliconSharedPlugin { auth_method: AuthMethod::None }),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / TICK_RATE))
    .replicate::<Shown<S>>()
    .add_client_message::<Steer<P::Input>>(Channel::Ordered);
    app
}

pub fn client<P: Replicable, S: Payload>() -> App {
    let mut app = app::<P, S>(
        RepliconPlugins.build().disable::<ServerPlugin>().disable::<ServerMessagePlugin>(),
    );
    app.finish();
    app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
    app.update();
    app
}

pub fn server<P: Replicable, S: Payload>(
    cells: u32,
    players: usize,
    seed: u64,
    form: fn(&P, f32) -> S,
) -> App {
    let ticked_by_hand = ServerPlugin { tick_schedule: None, ..default() };
    let mut app = app::<P, S>(
        RepliconPlugins
            .build()
            .set(ticked_by_hand)
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>(),
    );
    let width = cells as f32 * CELL_SIZE;
    let show =
        move |sea: Res<Sea<P>>, mut shown: Query<&mut Shown<S>>, mut tick: ResMut<ServerTick>| {
            for player in &sea.players {
                shown
                    .get_mut(player.body)
                    .into_iter()
                    .for_each(|mut shown| _ = shown.set_if_neq(Shown(form(&player.pawn, width))));
            }
            tick.increment();
        };
    let ends_frame = |sea: Res<Sea<P>>| sea.ticks.is_multiple_of(TICKS_PER_FRAME);
    app.add_systems(
        Update,
        (steer::<P>, simulate::<P>, (follow_views::<P>, show).run_if(ends_frame)).chain(),
    );
    app.finish();

    let world = app.world_mut();
    world.resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    let in_view = world.resource_scope(|world, mut filters: Mut<FilterRegistry>| {
        world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
            filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
        })
    });
    let mut random = Random::new(seed).keyed(u64::MAX);
    // The bodies come first, so that their ids are short on the wire.
    let bodies: Vec<_> = (0..players)
        .map(|_| {
            let pawn = P::anywhere(cells, &mut random);
            (world.spawn((Replicated, Shown(form(&pawn, width)))).id(), pawn)
        })
        .collect();
    let players = bodies.into_iter().enumerate().map(|(seat, (body, pawn))| {
        let client = world
            .spawn((ConnectedClient { max_size: crate::replicon::PACKET_BYTES }, Seat(seat)))
            .id();
        Player { client, pawn, body, controls: default(), place: None }
    });
    let (players, space) = (players.collect(), Space::new(CELL_SIZE).wrapping(cells, cells));
    let grid = Grid::new(Space::new(COLLISION_CELL_SIZE).wrapping(2 * cells, 2 * cells));
    world.insert_resource(Sea { players, cells, space, grid, in_view, ticks: 0 });
    app
}

fn steer<P: Replicable>(
    mut sea: ResMut<Sea<P>>,
    mut messages: MessageReader<FromClient<Steer<P::Input>>>,
    seats: Query<&Seat>,
) {
    for FromClient { client_id, message: Steer(input) } in messages.read() {
        if let Some(Seat(seat)) = client_id.entity().and_then(|client| seats.get(client).ok()) {
            sea.players[*seat].controls = wire::from_bytes(input.as_ref()).unwrap_or_default();
        }
    }
}

fn simulate<P: Replicable>(mut sea: ResMut<Sea<P>>) {
    let Sea { players, space, grid, ticks, .. } = &mut *sea;
    *ticks += 1;
    for Player { pawn, controls, .. } in players.iter_mut() {
        pawn.step(controls, 1.0 / TICK_RATE as f32);
        pawn.quantize();
        pawn.position_mut().into_iter().for_each(|at| *at = space.wrap(*at));
    }
    let Some(distance) = P::BOUNCE_DISTANCE else { return };
    grid.clear();
    for seat in 0..players.len() {
        let (earlier, rest) = players.split_at_mut(seat);
        let at = position(&rest[0].pawn);
        for other in grid.within(at, distance) {
            P::bounce(
                [&mut earlier[*other.value].pawn, &mut rest[0].pawn],
                space.offset(other.at, at),
            );
        }
        grid.insert(at, seat);
    }
}

/// Tells replicon only of the pairs whose visibility has changed, as its manual advises.
fn follow_views<P: Replicable>(mut sea: ResMut<Sea<P>>, mut clients: Query<&mut ClientVisibility>) {
    let before: Vec<_> = sea.players.iter().map(|player| player.place).collect();
    let space = sea.space;
    for player in &mut sea.players {
        let at = position(&player.pawn);
        let holds = |view: &Cell| {
            space.offset(space.centre(*view), at).iter().all(|axis| axis.abs() <= VIEW_REACH)
        };
        let (cell, view) = (space.cell_of(at), player.place.map(|place| place.view).filter(holds));
        player.place = Some(Place { cell, view: view.unwrap_or(cell) });
    }
    for moved in (0..before.len()).filter(|&seat| before[seat] != sea.players[seat].place) {
        for (viewer, other) in (0..before.len()).flat_map(|other| [(moved, other), (other, moved)])
        {
            let sees = sea.sees(sea.players[viewer].place, sea.players[other].place);
            if sees != sea.sees(before[viewer], before[other])
                && let Ok(mut visibility) = clients.get_mut(sea.players[viewer].client)
            {
                visibility.set(sea.players[other].body, sea.in_view, sees);
            }
        }
    }
}
