//! Gives each dock its crates, barrels and buoys while someone can see it, so that an endless world holds few props.

use std::f32::consts::TAU;

use glam::Vec2;
use wakeline::{Point, Referee, grid::Cell, math};

use crate::{
    actors::{
        controls::Controls,
        prop::{FLOATING_HEIGHT, Prop, PropKind},
        tag::Tag,
    },
    land::{chart::Chart, dock::Dock, island::Island, spot::Spot, terrain::Terrain},
};

const BUOYS: u8 = 14;

/// The cell that a prop came with, and goes with.
#[derive(Clone)]
pub(crate) struct HomeCell(Cell);

fn islands_docked_in(world: &Referee<Controls>, cell: Cell) -> Vec<Island> {
    let space = world.space().expect("the rules have a grid");
    let is_here = |island: &Island| space.cell_of(island.centre() + island.dock().root) == cell;
    Terrain::new(world.seed())
        .islands_near(space.centre(cell), 2.0 * space.cell_size())
        .filter(is_here)
        .collect()
}

/// Sets out a dock's props when someone comes within sight of it.
pub(crate) fn spawn(world: &mut Referee<Controls>, cell: Cell) {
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
        let chart = Chart::new(world.seed(), world.ground());
        let buoys: Vec<Point> = ring.filter(|&at| chart.is_navigable(at)).collect();
        let buoys = buoys.into_iter().map(|at| (PropKind::Buoy, at, FLOATING_HEIGHT));
        for (kind, point, z) in crates.into_iter().chain(barrels).chain(buoys) {
            let prop = world.spawn(Prop::new(kind, Spot::new(point, z)));
            world.insert(prop, HomeCell(cell));
            world.tag(prop, Tag::PROP);
        }
    }
}

pub(crate) fn despawn(world: &mut Referee<Controls>, cell: Cell) {
    if !islands_docked_in(world, cell).is_empty() {
        let homed =
            world.iter::<HomeCell>().filter(|(_, home)| home.0 == cell).map(|(prop, _)| prop);
        for prop in homed.collect::<Vec<_>>() {
            world.destroy(prop);
        }
    }
}
