//! Meshes the islands near the camera from their voxel fields, on a thread of its own.

use std::{
    collections::BTreeMap,
    io,
    sync::{
        Arc,
        mpsc::{self, Receiver, SyncSender},
    },
    thread,
};

use boatgame_rules::{Island, Terrain};
use fast_surface_nets::{
    SurfaceNetsBuffer,
    ndshape::{ConstShape, ConstShape3u32},
    surface_nets,
};
use glam::{Affine3A, Vec2, Vec3, vec3};
use wakeline::Point;

use super::{
    mesh::{Colour, Mesh, Vertex},
    models,
};

/// Islands show from this far. The haze hides their coming.
const SIGHT_DISTANCE: f32 = 900.0;
/// The size of a voxel, for an island whose centre is nearer than a distance.
const DETAIL: [(f32, f32); 3] = [(240.0, 2.0), (520.0, 4.0), (f32::INFINITY, 6.0)];
/// Voxels along a chunk's edge. Chunks overlap by two samples, so that their meshes meet.
const CHUNK: u32 = 16;
type ChunkShape = ConstShape3u32<{ CHUNK + 2 }, { CHUNK + 2 }, { CHUNK + 2 }>;
/// The shader shows nothing but sea below this.
const VISIBLE_DEPTH: f32 = 7.0;

const SAND: Vec3 = vec3(236.0, 216.0, 160.0);
const GRASS: Vec3 = vec3(122.0, 176.0, 82.0);
const HIGH_GRASS: Vec3 = vec3(70.0, 134.0, 74.0);
const ROCK: Vec3 = vec3(142.0, 132.0, 122.0);

pub struct Meshed {
    pub island: Island,
    pub mesh: Arc<Mesh>,
    voxel: f32,
}

pub struct Islands {
    meshed: BTreeMap<Point, Meshed>,
    orders: SyncSender<(Island, f32)>,
    results: Receiver<Meshed>,
    /// The islands that are being meshed.
    ordered: Vec<Point>,
}

impl Islands {
    const MAX_ORDERS: usize = 4;

    pub fn new() -> io::Result<Self> {
        let (orders, inbox) = mpsc::sync_channel::<(Island, f32)>(Self::MAX_ORDERS);
        let (outbox, results) = mpsc::sync_channel(Self::MAX_ORDERS);
        let work = move || {
            inbox.iter().try_for_each(|(island, voxel)| {
                outbox.send(Meshed { mesh: mesh_island(&island, voxel).into(), island, voxel })
            })
        };
        thread::Builder::new().name("mesher".into()).spawn(work)?;
        Ok(Self { meshed: BTreeMap::new(), orders, results, ordered: Vec::new() })
    }

    /// The islands that are ready. It orders the missing ones, nearest first, and drops the far ones.
    pub fn around(&mut self, terrain: &Terrain, focus: Point) -> impl Iterator<Item = &Meshed> {
        for result in self.results.try_iter() {
            self.ordered.retain(|&centre| centre != result.island.centre());
            self.meshed.insert(result.island.centre(), result);
        }
        self.meshed.retain(|centre, _| centre.distance(focus) < 1.1 * SIGHT_DISTANCE);
        let mut near: Vec<_> = terrain
            .islands_near(focus, SIGHT_DISTANCE)
            .map(|island| (island.centre().distance(focus), island))
            .collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, island) in near {
            // Detail is given up later than it is gained, so that an island on the line is not meshed over and over.
            let (centre, fitting) =
                (island.centre(), voxel_size(0.85 * distance)..=voxel_size(distance));
            let is_wanted =
                self.meshed.get(&centre).is_none_or(|meshed| !fitting.contains(&meshed.voxel));
            if is_wanted
                && self.ordered.len() < Self::MAX_ORDERS
                && !self.ordered.contains(&centre)
                && self.orders.try_send((island, *fitting.end())).is_ok()
            {
                self.ordered.push(centre);
            }
        }
        self.meshed.values()
    }
}

fn voxel_size(distance: f32) -> f32 {
    DETAIL
        .iter()
        .find(|(nearer_than, _)| distance < *nearer_than)
        .map_or(DETAIL[2].1, |&(_, voxel)| voxel)
}

fn mesh_island(island: &Island, voxel: f32) -> Mesh {
    let (mut mesh, span, [bottom, top]) = (Mesh::default(), CHUNK as f32 * voxel, island.heights());
    let starts = |from: f32, to: f32| {
        (0..((to - from) / span).ceil() as u16).map(move |index| from + f32::from(index) * span)
    };
    let across = || starts(-island.reach(), island.reach());
    for (x, y) in across().flat_map(|x| across().map(move |y| (x, y))) {
        starts(bottom - voxel, top + voxel)
            .for_each(|z| mesh_chunk(island, vec3(x, y, z), voxel, &mut mesh));
    }
    let dock = island.dock();
    let placed = Affine3A::from_cols(
        dock.outward.extend(0.0).into(),
        dock.outward.perp().extend(0.0).into(),
        Vec3::Z.into(),
        dock.root.extend(0.0).into(),
    );
    mesh.append(&models::dock(), placed);
    mesh
}

fn mesh_chunk(island: &Island, corner: Vec3, voxel: f32, mesh: &mut Mesh) {
    let mut distances = [0.0; ChunkShape::USIZE];
    for (x, y) in (0..CHUNK + 2).flat_map(|x| (0..CHUNK + 2).map(move |y| (x, y))) {
        let field = island.column(corner.truncate() + Vec2::new(x as f32, y as f32) * voxel);
        (0..CHUNK + 2).for_each(|z| {
            distances[ChunkShape::linearize([x, y, z]) as usize] =
                -field(corner.z + z as f32 * voxel)
        });
    }
    let mut surface = SurfaceNetsBuffer::default();
    surface_nets(&distances, &ChunkShape {}, [0; 3], [CHUNK + 1; 3], &mut surface);

    let first = mesh.vertices.len();
    mesh.vertices.extend(surface.positions.iter().zip(&surface.normals).map(
        |(&position, &normal)| {
            let position = corner + Vec3::from(position) * voxel;
            Vertex {
                position: position.into(),
                colour: ground_colour(position.z, Vec3::from(normal).normalize_or(Vec3::Z).z),
            }
        },
    ));
    let shows = |index: &u32| mesh.vertices[first + *index as usize].position[2] > -VISIBLE_DEPTH;
    let triangles = surface.indices.chunks(3).filter(|triangle| triangle.iter().any(shows));
    mesh.indices.extend(triangles.flatten().map(|index| first as u32 + index));
}

/// `levelness` is 1 on flat ground, and 0 on a wall.
fn ground_colour(height: f32, levelness: f32) -> Colour {
    let ramp = |low: f32, high: f32, value: f32| ((value - low) / (high - low)).clamp(0.0, 1.0);
    let soil = SAND.lerp(GRASS.lerp(HIGH_GRASS, ramp(5.0, 28.0, height)), ramp(1.3, 2.2, height));
    let colour = ROCK.lerp(soil, ramp(0.58, 0.74, levelness));
    [colour.x as u8, colour.y as u8, colour.z as u8, 255]
}
