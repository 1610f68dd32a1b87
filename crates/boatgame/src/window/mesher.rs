//! Turns one tile of an island's field into triangles.
//!
//! Tiles lie on the world's own lattice and overlap by two samples, and an island has one size of voxel
//! throughout, so there are no seams.

use std::{collections::BTreeMap, sync::Arc};

use boatgame_rules::{Column, Island, Land, Plant};
use fast_surface_nets::{
    SurfaceNetsBuffer,
    ndshape::{RuntimeShape, Shape},
    surface_nets,
};
use glam::{Vec2, Vec3, vec3};
use wakeline::{Point, grid::Cell};

use super::{
    mesh::{Colour, Mesh, Vertex},
    palette::{EARTH, GRASS, HIGH_GRASS, ROCK, SAND},
    scenery::{self, TALLEST},
};

/// Voxels along a tile's edge.
const TILE: i64 = Land::WIDTH as i64;
const SAMPLES: u32 = TILE as u32 + 2;
/// The shader shows nothing but sea below this.
const VISIBLE_DEPTH: f32 = 7.0;

/// The way toward the shader's sun, for each metre up.
const SUN: Vec2 = Vec2::new(0.68 / 0.47, 0.56 / 0.47);
/// How far up a ray toward the sun is tried against the hills.
const SHADOW_STEPS: [f32; 5] = [1.5, 3.5, 7.0, 12.0, 20.0];

pub type Edits = BTreeMap<Cell, Arc<Land>>;

/// A mesh in its island's coordinates, and a sphere around it.
pub struct Tile {
    pub mesh: Arc<Mesh>,
    pub centre: Vec3,
    pub radius: f32,
}

/// The tiles that have a sample within a square, given by its corners in metres.
pub fn tiles_over(low: [i64; 2], high: [i64; 2], voxel: u8) -> impl Iterator<Item = Cell> {
    let voxel = i64::from(voxel);
    let span = TILE * voxel;
    let along = move |axis: usize| {
        (low[axis] - 2 * voxel).div_euclid(span) as i32..=high[axis].div_euclid(span) as i32
    };
    along(0).flat_map(move |x| along(1).map(move |y| Cell { x, y }))
}

/// One vertical line of samples.
struct Line<'a> {
    column: Column,
    land: Option<&'a Land>,
    index: [usize; 2],
}

/// The land, and what grows on it.
pub fn mesh_tile(island: &Island, edits: &Edits, tile: Cell, voxel: u8) -> Option<Tile> {
    let (mut mesh, centre, radius) = mesh_land(island, edits, tile, voxel)?;
    let span = TILE * i64::from(voxel);
    let margin = TALLEST as i64;
    let low = [tile.x, tile.y].map(|index| i64::from(index) * span);
    let [first, last] = [-margin, span + margin].map(|shift| low.map(|it| (it + shift) as i32));
    let stands = |plant: &Plant| plant.stands(|cell| edits.get(&cell).map(|land| &**land));
    let plants = Vec::from_iter(Plant::within(island, first, last).filter(stands));
    let shading = if voxel <= 2 { &plants[..] } else { &[] };
    for vertex in mesh.vertices.iter_mut() {
        vertex.colour[3] = sunlight(island, shading, vertex.position.into());
    }
    for plant in plants.iter().filter(|plant| {
        (0..2).all(|axis| (0..span).contains(&(i64::from(plant.place[axis]) - low[axis])))
    }) {
        scenery::build(plant, &mut mesh, voxel > 2);
    }
    Some(Tile { mesh: mesh.into(), centre, radius: radius + TALLEST })
}

fn sunlight(island: &Island, plants: &[Plant], at: Vec3) -> u8 {
    let behind_hill =
        |rise: f32| (island.column(at.truncate() + SUN * rise).hill() - at.z - rise - 1.0) / 2.0;
    let shades = SHADOW_STEPS
        .into_iter()
        .map(behind_hill)
        .chain(plants.iter().map(|plant| scenery::shade(plant, at, SUN)));
    (255.0 * (1.0 - shades.fold(0.0, f32::max).min(1.0))) as u8
}

/// With the middle and the radius of a sphere around it.
fn mesh_land(island: &Island, edits: &Edits, tile: Cell, voxel: u8) -> Option<(Mesh, Vec3, f32)> {
    let size = f32::from(voxel);
    let step = i64::from(voxel);
    let metres = |[x, y]: [u32; 2]| {
        [(tile.x, x), (tile.y, y)]
            .map(|(tile, index)| (i64::from(tile) * TILE + i64::from(index)) * step)
    };
    let local = |[x, y]: [i64; 2]| island.local(Point::new(x as f64, y as f64));
    let lines =
        (0..SAMPLES * SAMPLES).map(|index| metres([index % SAMPLES, index / SAMPLES])).map(|at| {
            let [x, y] = at.map(|metres| metres.div_euclid(TILE) as i32);
            let land = edits.get(&Cell { x, y }).map(|land| &**land);
            Line {
                column: island.lattice_column(at.map(|metres| metres as i32)),
                land,
                index: at.map(|metres| metres.rem_euclid(TILE) as usize),
            }
        });
    let lines: Vec<Line> = lines.collect();
    let heights = lines.iter().flat_map(|line| {
        line.column
            .heights()
            .into_iter()
            .chain(line.land.and_then(Land::heights).into_iter().flatten())
    });
    let (low, high) =
        heights.fold((f32::MAX, f32::MIN), |(low, high), z| (low.min(z), high.max(z)));
    if high <= -VISIBLE_DEPTH {
        return None;
    }
    let bottom = (low.max(-VISIBLE_DEPTH - 2.0 * size) / size).floor() - 2.0;
    let layers = ((high / size).ceil() - bottom) as u32 + 3;

    // At full detail it is the field that bodies collide with.
    let densest = Land::DENSEST * size;
    let distances = (0..layers).map(|layer| (bottom + layer as f32) * size).flat_map(|z| {
        lines.iter().map(move |line| {
            let edited = line.land.and_then(|land| land.sample(line.index, z as i32));
            -edited.unwrap_or_else(|| line.column.density(z, densest).clamp(-densest, densest))
        })
    });
    let shape = RuntimeShape::<u32, 3>::new([SAMPLES, SAMPLES, layers]);
    let mut surface = SurfaceNetsBuffer::default();
    surface_nets(
        &distances.collect::<Vec<f32>>(),
        &shape,
        [0; 3],
        shape.as_array().map(|size| size - 1),
        &mut surface,
    );

    let corner = local(metres([0, 0])).extend(bottom * size);
    let vertices = surface.positions.iter().zip(&surface.normals).zip(&surface.surface_points).map(
        |((&position, &normal), &[x, y, _])| {
            let position = corner + Vec3::from(position) * size;
            let is_edited = lines[(y * SAMPLES + x) as usize].land.is_some() && voxel == 1;
            let moved = if is_edited {
                island.column(position.truncate()).density(position.z, densest).abs()
            } else {
                0.0
            };
            Vertex {
                position: position.into(),
                colour: colour(position.z, Vec3::from(normal).normalize_or(Vec3::Z).z, moved),
            }
        },
    );
    let vertices: Vec<Vertex> = vertices.collect();
    let shows = |index: &u32| vertices[*index as usize].position[2] > -VISIBLE_DEPTH;
    let indices: Vec<u32> = surface
        .indices
        .chunks(3)
        .filter(|triangle| triangle.iter().any(shows))
        .flatten()
        .copied()
        .collect();
    let half = vec3(SAMPLES as f32, SAMPLES as f32, layers as f32) * size / 2.0;
    (!indices.is_empty()).then(|| (Mesh { vertices, indices }, corner + half, half.length()))
}

/// `levelness` is 1 on flat ground, and 0 on a wall. `moved` is how far the surface is from where it grew.
fn colour(height: f32, levelness: f32, moved: f32) -> Colour {
    let ramp = |low: f32, high: f32, value: f32| ((value - low) / (high - low)).clamp(0.0, 1.0);
    let [sand, grass, high_grass, rock, earth] = [SAND, GRASS, HIGH_GRASS, ROCK, EARTH]
        .map(|[r, g, b, _]| vec3(r.into(), g.into(), b.into()));
    let soil = sand.lerp(grass.lerp(high_grass, ramp(5.0, 28.0, height)), ramp(1.5, 2.0, height));
    let strata = 1.0 + 0.07 * (height * 1.3).sin();
    let colour =
        (rock * strata).lerp(soil, ramp(0.58, 0.74, levelness)).lerp(earth, ramp(0.25, 0.9, moved));
    [colour.x as u8, colour.y as u8, colour.z as u8, 255]
}

#[cfg(test)]
mod tests {
    use boatgame_rules::{Generator, Setup, Spot, Stroke, Terrain, rules};
    use wakeline::Simulation;

    use super::*;

    #[test]
    fn a_dug_island_has_no_seams() {
        let generator = Generator::First;
        let island = Terrain::new(1, generator).nearest_island(Point::ORIGIN);
        let mut game = Simulation::new(rules(Setup { generator, ..Setup::default() }), 1).unwrap();
        let start = island.centre() + -island.dock().root;
        for metres in 0..400_u16 {
            let at = Spot::new(start + island.dock().outward * f32::from(metres) / 10.0, 1.0);
            game.world_mut()
                .edit_ground::<Land>(
                    at.point,
                    Stroke::RADIUS,
                    &Stroke { at, builds: false, generator },
                )
                .unwrap();
        }
        game.tick();
        let ground = game.world().ground::<Land>();
        let edits: Edits =
            ground.cells().into_iter().map(|cell| (cell, ground.share(cell).unwrap())).collect();
        assert!(edits.len() > 2);
        let corner = |way: f64| {
            [island.centre().x(), island.centre().y()]
                .map(|it| (it + way * f64::from(island.reach())) as i64)
        };
        let meshes = tiles_over(corner(-1.0), corner(1.0), 1)
            .filter_map(|tile| mesh_land(&island, &edits, tile, 1));

        // A closed surface has each edge once each way. Edges are known by the voxels of their ends.
        let mut balance = BTreeMap::new();
        let origin = island.local(Point::ORIGIN).extend(0.0);
        for (mesh, ..) in meshes {
            let voxel = |index: u32| {
                (Vec3::from(mesh.vertices[index as usize].position) - origin)
                    .floor()
                    .as_ivec3()
                    .to_array()
            };
            for [from, to] in mesh
                .indices
                .chunks(3)
                .flat_map(|it| [[it[0], it[1]], [it[1], it[2]], [it[2], it[0]]])
                .map(|edge| edge.map(voxel))
            {
                *balance.entry((from.min(to), from.max(to))).or_insert(0) +=
                    if from < to { 1 } else { -1 };
            }
        }
        let open: Vec<_> = balance
            .iter()
            .filter(|((from, to), sum)| **sum != 0 && from != to && from[2] > -5)
            .collect();
        assert!(balance.len() > 20_000 && open.is_empty(), "{open:?}");
    }
}
