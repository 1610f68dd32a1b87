//! Gives each dock its crates, barrels and buoys, and the sea its bottles, while someone can see them, so that an
//! endless world holds few props.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{ActorId, Point, Random, Referee, grid::Cell, math};

use crate::{
    actors::{
        controls::Controls,
        prop::{FLOATING_HEIGHT, Prop, PropKind},
        tag::Tag,
    },
    land::{chart::Chart, dock::Dock, island::Island, spot::Spot, terrain::Terrain},
    server::treasure::Bottle,
};

const BUOYS: u8 = 14;
const BOTTLE_CHANCE: f32 = 0.07;

/// The cell that a prop came with, and goes with.
#[derive(Clone)]
pub(crate) struct HomeCell(Cell);

fn islands_docked_in(world: &Referee<Controls>, cell: Cell) -> Vec<Island> {
    let space = world.space().expect("the rules have a grid");
    let is_here = |island: &Island| space.cell_of(island.centre() + island.dock().root) == cell;
    Terrain::of(world, world.seed())
        .islands_reaching(space.centre(cell), 0.71 * space.cell_size())
        .filter(is_here)
        .collect()
}

/// Sets out a dock's props when someone comes within sight of it.
pub(crate) fn spawn(world: &mut Referee<Controls>, cell: Cell) {
    if let Some(at) = bottle_in(world, cell) {
        let bottle = set_out(world, cell, PropKind::Bottle, Spot::new(at, FLOATING_HEIGHT));
        world.insert(bottle, Bottle);
    }
    for island in islands_docked_in(world, cell) {
        let dock = island.dock();
        let beside = |along: f32, aside: f32| {
            island.centre() + (dock.along(along) + dock.outward.perp() * aside)
        };
        let crates = [(2.0, 1.1), (3.2, 1.1), (9.0, -1.1)]
            .map(|(along, aside)| (PropKind::Crate, beside(along, aside), 1.7));
        let barrels = [(-5.0, 4.2), (-6.2, 4.6), (11.0, 5.0)]
            .map(|(along, aside)| (PropKind::Barrel, beside(along, aside), 2.0));
        let ring = (0..BUOYS)
            .map(|index| Vec2::from(math::direction(f32::from(index) * TAU / f32::from(BUOYS))));
        let ring = ring
            .map(|way| island.centre() + (dock.along(Dock::LENGTH / 2.0) + way * Dock::SAFE_WATER));
        let chart = Chart::of(world, world.seed());
        let buoys: Vec<Point> = ring.filter(|&at| chart.is_navigable(at)).collect();
        let buoys = buoys.into_iter().map(|at| (PropKind::Buoy, at, FLOATING_HEIGHT));
        for (kind, point, z) in crates.into_iter().chain(barrels).chain(buoys) {
            set_out(world, cell, kind, Spot::new(point, z));
        }
    }
}

fn set_out(world: &mut Referee<Controls>, cell: Cell, kind: PropKind, at: Spot) -> ActorId {
    let prop = world.spawn(Prop::new(kind, at));
    world.insert(prop, HomeCell(cell));
    world.tag(prop, Tag::PROP);
    prop
}

/// Where a cell has a bottle, if it does. Only the open sea has them.
fn bottle_in(world: &Referee<Controls>, cell: Cell) -> Option<Point> {
    let mut random = Random::new(world.seed()).keyed(cell.x as u64).keyed(cell.y as u64);
    let at = world.space()?.centre(cell) + [(); 2].map(|()| random.between(-50.0..50.0));
    let is_at_sea = || Terrain::of(world, world.seed()).island_at(at).is_none();
    (random.chance(BOTTLE_CHANCE) && is_at_sea()).then_some(at)
}

pub(crate) fn despawn(world: &mut Referee<Controls>, cell: Cell) {
    if bottle_in(world, cell).is_some() || !islands_docked_in(world, cell).is_empty() {
        let homed =
            world.iter::<HomeCell>().filter(|(_, home)| home.0 == cell).map(|(prop, _)| prop);
        for prop in homed.collect::<Vec<_>>() {
            world.destroy(prop);
        }
    }
}
