//! All that is solid and never moves. Asking it changes nothing, so a step may.

use std::{fmt, sync::Arc};

use rapier3d::{
    parry::query::DefaultQueryDispatcher,
    prelude::{self as rapier, ColliderBuilder, Pose, QueryFilter, QueryPipeline, Vector},
};
use wakeline::{
    Point3, Rotation, Wire,
    wire::{BitReader, BitWriter, DecodeError, Schema},
};

use crate::shape::{Invalid, Shape, check, check_place, rotation, vector};

const MAX_SOLIDS: usize = 100_000;
const MAX_TRIANGLES: usize = 1_000_000;

/// One piece of a level.
#[derive(Wire, Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line describes its fields")]
pub enum Solid {
    /// A shape with its middle at a point, turned by a quaternion.
    Shape { shape: Shape, at: [f32; 3], rotation: [f32; 4] },
    /// A surface. Each triangle is the indices of three vertices.
    Mesh { vertices: Vec<[f32; 3]>, triangles: Vec<[u32; 3]> },
}

impl Solid {
    /// A box that is not turned.
    pub fn cuboid(middle: [f32; 3], half_size: [f32; 3]) -> Self {
        let rotation = Rotation::IDENTITY.quaternion();
        Self::Shape { shape: Shape::Cuboid { half_size }, at: middle, rotation }
    }

    fn collider(&self) -> Result<ColliderBuilder, Invalid> {
        match self {
            &Self::Shape { shape, at, rotation: parts } => {
                shape.check()?;
                check_place(at)?;
                let length = Rotation::from_quaternion(parts).quaternion();
                let length = (0..4).map(|part| parts[part] * length[part]).sum();
                check("the length of a quaternion", length, 0.9..=1.1)?;
                let pose = Pose::from_parts(at.into(), rotation(parts));
                Ok(ColliderBuilder::new(shape.shared()).position(pose))
            }
            Self::Mesh { vertices, triangles } => {
                check(
                    "a mesh's number of triangles",
                    triangles.len() as f32,
                    1.0..=MAX_TRIANGLES as f32,
                )?;
                vertices.iter().copied().try_for_each(check_place)?;
                if let Some(index) =
                    triangles.iter().flatten().find(|&&it| it as usize >= vertices.len())
                {
                    return Err(Invalid(format!(
                        "a triangle has vertex {index}, and there are only {}",
                        vertices.len()
                    )));
                }
                let vertices = vertices.iter().copied().map(Vector::from).collect();
                ColliderBuilder::trimesh(vertices, triangles.clone())
                    .map_err(|error| Invalid(error.to_string()))
            }
        }
    }
}

/// A game's fixed surroundings, and its gravity. Give it to [`Rules::fixed`](wakeline::Rules::fixed), so that builds
/// whose levels differ refuse each other. A clone shares it.
#[derive(Clone)]
pub struct Level(Arc<Built>);

struct Built {
    gravity: f32,
    solids: Vec<Solid>,
    colliders: rapier::ColliderSet,
    /// There are none, but a query needs the set.
    bodies: rapier::RigidBodySet,
    tree: rapier::BroadPhaseBvh,
}

impl Level {
    /// `gravity` pulls down, by 0 to 100 metres a second in each second. There can be 100,000 solids, and a million
    /// triangles in a mesh.
    pub fn new(gravity: f32, solids: Vec<Solid>) -> Result<Self, Invalid> {
        check("gravity", gravity, 0.0..=100.0)?;
        check("a level's number of solids", solids.len() as f32, 0.0..=MAX_SOLIDS as f32)?;
        let mut world = rapier::PhysicsWorld::new();
        for (index, solid) in solids.iter().enumerate() {
            let collider =
                solid.collider().map_err(|error| Invalid(format!("in solid {index}, {error}")))?;
            world.insert_collider(collider, None);
        }
        // A step is what fills the tree.
        world.step();
        let rapier::PhysicsWorld { colliders, bodies, broad_phase: tree, .. } = world;
        Ok(Self(Built { gravity, solids, colliders, bodies, tree }.into()))
    }

    /// As it was made with.
    pub fn gravity(&self) -> f32 {
        self.0.gravity
    }

    /// As it was made with, to draw.
    pub fn solids(&self) -> &[Solid] {
        &self.0.solids
    }

    /// All of rapier's and parry's casts and tests against the level. A collider's index is that of its solid.
    pub fn queries(&self) -> QueryPipeline<'_> {
        let Built { colliders, bodies, tree, .. } = &*self.0;
        tree.as_query_pipeline(&DefaultQueryDispatcher, bodies, colliders, QueryFilter::new())
    }

    /// How far a ray gets, up to `range` metres. `direction` need not have a length of one.
    pub fn reach(&self, from: Point3, direction: [f32; 3], range: f32) -> f32 {
        let Some(direction) = Vector::from(direction).try_normalize() else { return 0.0 };
        self.cast(vector(from), direction, range.max(0.0))
    }

    /// Whether nothing solid is between two points.
    pub fn is_clear(&self, from: Point3, to: Point3) -> bool {
        self.is_clear_between(vector(from), vector(to))
    }

    /// It counts in lengths of `way`.
    pub(crate) fn cast(&self, from: Vector, way: Vector, most: f32) -> f32 {
        let hit = self.queries().cast_ray(&rapier::Ray::new(from, way), most, true);
        hit.map_or(most, |(_, distance)| distance)
    }

    pub(crate) fn is_clear_between(&self, from: Vector, to: Vector) -> bool {
        from == to || self.cast(from, to - from, 1.0) >= 1.0
    }
}

impl Wire for Level {
    fn encode(&self, writer: &mut BitWriter) {
        self.0.gravity.encode(writer);
        self.0.solids.encode(writer);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let (gravity, solids) = Wire::decode(reader)?;
        Self::new(gravity, solids).or(Err(DecodeError::Invalid))
    }

    fn schema() -> Schema {
        let fields = [("gravity", f32::schema()), ("solids", Vec::<Solid>::schema())];
        let fields = fields.map(|(name, schema)| wakeline::wire::Field::new(name, schema, false));
        Schema::Struct { name: "Level", fields: fields.into() }
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Level").field("solids", &self.0.solids.len()).finish_non_exhaustive()
    }
}
