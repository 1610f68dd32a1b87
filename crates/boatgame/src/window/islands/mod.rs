//! Keeps the islands near the camera meshed, each as finely as its distance needs.

mod worker;

use std::collections::{BTreeMap, BTreeSet};

use boatgame_rules::{Island, Land, Tag, Terrain};
use wakeline::{Point, View, grid::Cell};
use worker::{Job, MAX_JOBS, MeshWorker};

use super::{
    mesher::{Edits, Tile, tiles_over},
    settings::Quality,
};

/// Islands show from this far. The haze hides their coming.
const SIGHT_DISTANCE: f32 = 800.0;
/// How far out from a coast its shallows are taken to begin.
const SHALLOWS: f32 = 45.0;
/// The size of a voxel, for an island whose shallows are nearer than a distance.
const DETAIL: [(f32, u8); 3] = [(20.0, 1), (140.0, 2), (400.0, 4)];
const COARSEST: u8 = 6;
/// Detail is given up this much later than it is gained, so that an island on the line is not meshed over and over.
const DETAIL_SLACK: f32 = 30.0;
/// At low quality an island counts as so many times as far.
const LOW_DETAIL: f32 = 3.0;

pub struct Meshed {
    pub island: Island,
    pub tiles: BTreeMap<Cell, Tile>,
    voxel: u8,
    edits: Edits,
}

pub struct Islands {
    meshed: BTreeMap<Point, Meshed>,
    worker: MeshWorker,
    /// The islands that are being meshed.
    in_progress: Vec<Point>,
}

impl Islands {
    pub fn new() -> Self {
        Self { meshed: BTreeMap::new(), worker: MeshWorker::new(), in_progress: Vec::new() }
    }

    /// The islands that are ready. It starts jobs for what is missing or outdated, nearest first, and drops what is far.
    pub fn around(
        &mut self,
        view: &View,
        focus: Point,
        quality: Quality,
    ) -> impl Iterator<Item = &Meshed> {
        self.take_results();
        // An island that is being meshed stays, because the job may be for only a part of it.
        self.meshed.retain(|centre, meshed| {
            centre.distance(focus) - meshed.island.reach() < 1.1 * SIGHT_DISTANCE
                || self.in_progress.contains(centre)
        });
        let terrain = Terrain::of(view, view.seed());
        let mut near: Vec<_> = terrain
            .islands_reaching(focus, SIGHT_DISTANCE)
            .map(|island| (island.offshore(island.local(focus)) - SHALLOWS, island))
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ground = view.ground::<Land>();
        let cells = ground.cells();
        // The finest detail has four times the triangles, and only someone on foot needs it.
        let is_sailing = view.me().is_some_and(|me| view.has_any(me, Tag::BOAT));
        let nearest = if is_sailing { DETAIL[0].0 + DETAIL_SLACK } else { f32::MIN };
        for (distance, island) in near {
            let centre = island.centre();
            let [low, high] = bounds(&island);
            if self.in_progress.len() == MAX_JOBS || self.in_progress.contains(&centre) {
                continue;
            }
            let is_on_it = |cell: &&Cell| {
                (0..2).all(|axis| {
                    corners(**cell)[1][axis] >= low[axis] && corners(**cell)[0][axis] <= high[axis]
                })
            };
            let edits = cells
                .iter()
                .filter(is_on_it)
                .filter_map(|&cell| Some((cell, ground.share(cell)?)))
                .collect();
            let distance = if quality == Quality::Low {
                (distance * LOW_DETAIL).max(nearest)
            } else {
                distance
            };
            if let Some(job) = self.job_for(island, distance, edits) {
                self.worker.submit(job);
                self.in_progress.push(centre);
            }
        }
        self.meshed.values()
    }

    fn job_for(&self, island: Island, distance: f32, edits: Edits) -> Option<Job> {
        let fitting = voxel_size(distance - DETAIL_SLACK)..=voxel_size(distance);
        let (voxel, tiles): (u8, BTreeSet<Cell>) =
            match self.meshed.get(&island.centre()).filter(|it| fitting.contains(&it.voxel)) {
                Some(meshed) => {
                    let changed = edits
                        .keys()
                        .chain(meshed.edits.keys())
                        .filter(|cell| edits.get(cell) != meshed.edits.get(cell));
                    (
                        meshed.voxel,
                        changed
                            .map(|&cell| corners(cell))
                            .flat_map(|[low, high]| tiles_over(low, high, meshed.voxel))
                            .collect(),
                    )
                }
                None => {
                    let [low, high] = bounds(&island);
                    (*fitting.end(), tiles_over(low, high, *fitting.end()).collect())
                }
            };
        (!tiles.is_empty()).then_some(Job { island, voxel, edits, tiles, made: BTreeMap::new() })
    }

    fn take_results(&mut self) {
        for Job { island, voxel, edits, tiles: replaced, made: mut tiles } in
            self.worker.take_finished()
        {
            self.in_progress.retain(|&centre| centre != island.centre());
            if let Some(before) = self.meshed.remove(&island.centre())
                && before.voxel == voxel
            {
                tiles.extend(before.tiles.into_iter().filter(|(cell, _)| !replaced.contains(cell)));
            }
            self.meshed.insert(island.centre(), Meshed { island, tiles, voxel, edits });
        }
    }
}

fn voxel_size(distance: f32) -> u8 {
    DETAIL
        .iter()
        .find(|(nearer_than, _)| distance < *nearer_than)
        .map_or(COARSEST, |&(_, voxel)| voxel)
}

/// The corners of the square around an island, in metres.
fn bounds(island: &Island) -> [[i64; 2]; 2] {
    let corner = |way: f32| island.centre() + [way * island.reach(); 2];
    [corner(-1.0), corner(1.0)].map(|corner| [corner.x() as i64, corner.y() as i64])
}

/// A chunk's first sample and its last, in metres.
fn corners(Cell { x, y }: Cell) -> [[i64; 2]; 2] {
    let width = Land::WIDTH as i64;
    [0, width - 1].map(|offset| [x, y].map(|index| i64::from(index) * width + offset))
}
