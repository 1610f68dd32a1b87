//! Says where an actor is. Several of its elements may have a position, and it may ride on other actors, so every
//! part of the library asks here, and all get the same answer.

use std::{
    any::{Any, TypeId},
    iter,
    sync::Arc,
};

use super::{
    ActorId, World,
    attach::{MAX_ATTACH_DEPTH, Parent},
    instance::InInstance,
    location::{Address, Eye, Location, Placement, Realm},
    positioned::{Positioned, Rotated},
};
use crate::{
    grid::{Cell, Space},
    ids::Instance,
    math::{Area, Point, Point3, Rotation},
    wire::Blend,
};

/// What a game's rules add to actors on one plane.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub(crate) has_attaching: bool,
    pub(crate) has_instances: bool,
    /// The height of a layer, in metres.
    pub(crate) layer_height: Option<f32>,
    pub(crate) rotations: Vec<Arc<dyn Rotated>>,
    /// The types of element that hide their actors.
    pub(crate) hiders: Vec<TypeId>,
}

#[derive(Clone)]
pub(crate) struct Locator {
    space: Option<Space>,
    teleport_distance: f32,
    /// In the order of registration.
    elements: Vec<Arc<dyn Positioned>>,
    /// The elements that Step may move, with no correction to tell of it.
    components: Vec<Arc<dyn Positioned>>,
    extras: Extras,
    is_flat: bool,
}

impl Locator {
    /// `elements` gives each type that has a position, and whether it is a component.
    pub(crate) fn new(
        space: Option<Space>,
        teleport_distance: f32,
        elements: impl Iterator<Item = (Arc<dyn Positioned>, bool)>,
        extras: Extras,
    ) -> Self {
        let mut locator = Self {
            space,
            teleport_distance,
            elements: Vec::new(),
            components: Vec::new(),
            is_flat: !extras.has_attaching && !extras.has_instances,
            extras,
        };
        for (element, is_component) in elements {
            if is_component {
                locator.components.push(element.clone());
            }
            locator.is_flat &= !element.has_height();
            locator.elements.push(element);
        }
        locator
    }

    /// The rules' grid, if they have one.
    #[inline]
    pub(crate) fn space(&self) -> Option<Space> {
        self.space
    }

    /// Whether one [`Point`] says all there is to know of where any actor is.
    #[inline]
    pub(crate) fn is_flat(&self) -> bool {
        self.is_flat
    }

    #[inline]
    pub(crate) fn has_attaching(&self) -> bool {
        self.extras.has_attaching
    }

    #[inline]
    pub(crate) fn has_instances(&self) -> bool {
        self.extras.has_instances
    }

    #[inline]
    pub(crate) fn layer_height(&self) -> Option<f32> {
        self.extras.layer_height
    }

    #[inline]
    pub(crate) fn has_hiding(&self) -> bool {
        !self.extras.hiders.is_empty()
    }

    /// Whether it takes more than a cell to name a scope.
    #[inline]
    pub(crate) fn has_planes(&self) -> bool {
        self.has_instances() || self.layer_height().is_some() || self.has_hiding()
    }

    /// Whether positions are brought back into a world that wraps, but for those that are in a parent's frame.
    #[inline]
    pub(crate) fn wraps_roots_only(&self) -> bool {
        self.has_attaching() && self.space.is_some_and(|space| space.wraps())
    }

    /// Where the actor is on the plane.
    #[inline]
    pub(crate) fn position(&self, world: &World, actor: ActorId) -> Option<Point> {
        if self.parent(world, actor).is_some() {
            return Some(self.locate(world, actor)?.at.flat());
        }
        self.own_position(world, actor)
    }

    /// Where its root is, which decides its scope, and the ground that it can read.
    #[inline]
    pub(crate) fn anchor(&self, world: &World, actor: ActorId) -> Option<Point> {
        self.own_position(world, self.root(world, actor))
    }

    /// It gives nothing if the actor's root has no position, or if the world lacks one of its parents.
    pub(crate) fn locate(&self, world: &World, actor: ActorId) -> Option<Location> {
        self.compose(world, self.placement(world, actor), |it| self.placement(world, it))
    }

    /// Takes a placement out through its parents' frames. `placement_of` gives each parent's.
    pub(crate) fn compose(
        &self,
        world: &World,
        mut placement: Placement,
        placement_of: impl Fn(ActorId) -> Placement,
    ) -> Option<Location> {
        let mut at = placement.at.unwrap_or_default();
        let mut rotation = placement.rotation.unwrap_or_default();
        // Actors that are drawn on different clocks can form a circle for a moment.
        for _ in 0..=MAX_ATTACH_DEPTH {
            let Some(parent) = placement.parent else {
                let instance = placement.instance;
                return placement.at.map(|_| Location { at, rotation, instance });
            };
            placement = placement_of(world.resolve(parent)?);
            let frame = Location {
                at: placement.at.unwrap_or_default(),
                rotation: placement.rotation.unwrap_or_default(),
                instance: None,
            };
            at = match placement.parent {
                Some(_) => frame.at + frame.rotation.rotate(at - Point3::ORIGIN),
                None => self.out_of(frame, at),
            };
            rotation = frame.rotation * rotation;
        }
        None
    }

    /// Where in the world a point of a frame is.
    pub(crate) fn out_of(&self, frame: Location, local: Point3) -> Point3 {
        let mut at = frame.at + frame.rotation.rotate(local - Point3::ORIGIN);
        at.flat = self.space.map_or(at.flat, |space| space.wrap(at.flat));
        at
    }

    /// Where in a frame a point of the world is.
    pub(crate) fn within(&self, frame: Location, at: Point3) -> Point3 {
        Point3::ORIGIN + frame.rotation.inverse().rotate(self.offset3(frame.at, at))
    }

    pub(crate) fn placement(&self, world: &World, actor: ActorId) -> Placement {
        Placement {
            parent: self.parent(world, actor).map(|parent| parent.0),
            at: self.own_position3(world, actor),
            rotation: self.extras.rotations.iter().find_map(|it| it.rotation(world, actor)),
            instance: self.own_instance(world, actor),
        }
    }

    /// Adds what an element says to a placement that is put together in the order of registration.
    pub(crate) fn add_to(&self, placement: &mut Placement, element: &dyn Any) {
        let Placement { parent, at, rotation, instance } = placement;
        *parent = parent.or(element.downcast_ref().map(|&Parent(id)| id));
        *instance = instance.or(element.downcast_ref().map(|&InInstance(it)| it));
        *at = at.or_else(|| self.elements.iter().find_map(|it| it.position_in(element)));
        let turned = || self.extras.rotations.iter().find_map(|it| it.rotation_in(element));
        *rotation = rotation.or_else(turned);
    }

    /// The types of element that an actor's [placement](Self::placement) is read from.
    pub(crate) fn sources(&self) -> impl Iterator<Item = TypeId> {
        (self.elements.iter().map(|it| it.element()))
            .chain(self.extras.rotations.iter().map(|it| it.element()))
            .chain(self.has_attaching().then(TypeId::of::<Parent>))
            .chain(self.has_instances().then(TypeId::of::<InInstance>))
    }

    /// Replaces each position among an actor's elements.
    pub(crate) fn shift(
        &self,
        world: &mut World,
        actor: ActorId,
        shifted: impl Fn(Point3) -> Point3,
    ) {
        for element in &self.elements {
            element.shift(world, actor, &shifted);
        }
    }

    /// Turns each rotation among an actor's elements further.
    pub(crate) fn turn(&self, world: &mut World, actor: ActorId, by: Rotation) {
        for element in self.extras.rotations.iter().filter(|_| by != Rotation::IDENTITY) {
            element.turn(world, actor, by);
        }
    }

    /// The actor, then its parent and so on, as far as the world has them.
    pub(crate) fn lineage(&self, world: &World, actor: ActorId) -> impl Iterator<Item = ActorId> {
        iter::successors(Some(actor), |&child| world.resolve(self.parent(world, child)?.0))
            .take(MAX_ATTACH_DEPTH + 1)
    }

    #[inline]
    pub(crate) fn root(&self, world: &World, actor: ActorId) -> ActorId {
        if self.has_attaching() {
            self.lineage(world, actor).last().unwrap_or(actor)
        } else {
            actor
        }
    }

    #[inline]
    pub(crate) fn is_attached(&self, world: &World, actor: ActorId) -> bool {
        self.parent(world, actor).is_some()
    }

    pub(crate) fn instance(&self, world: &World, actor: ActorId) -> Option<Instance> {
        self.own_instance(world, self.root(world, actor))
    }

    /// A view follows the root, because that is whose scope the actor is in.
    #[inline]
    pub(crate) fn eye(&self, world: &World, actor: ActorId) -> Eye {
        if self.is_flat {
            return Eye { at: self.own_position(world, actor).map(Point3::from), instance: None };
        }
        let root = self.root(world, actor);
        Eye { at: self.own_position3(world, root), instance: self.own_instance(world, root) }
    }

    /// The scope that an actor belongs in: that of the nearest hidden actor in its lineage, or else its [place](Self::place).
    #[inline]
    pub(crate) fn address(&self, world: &World, actor: ActorId) -> Address {
        if self.has_hiding()
            && let Some(hidden) = self.lineage(world, actor).find(|&it| self.is_hidden(world, it))
        {
            let id = world.net_id(hidden).expect("it has an element");
            return Address { realm: Realm::Hidden(id), ..Address::EVERYONE };
        }
        self.place(world, actor)
    }

    /// Whether an actor has an element that hides it.
    #[inline]
    pub(crate) fn is_hidden(&self, world: &World, actor: ActorId) -> bool {
        world.contains(actor)
            && self.extras.hiders.iter().any(|&hider| world.has_element(actor, hider))
    }

    /// The scope where an actor is. One with neither a position nor an instance is where everyone sees it.
    #[inline]
    pub(crate) fn place(&self, world: &World, actor: ActorId) -> Address {
        match self.eye(world, actor) {
            Eye { at: None, instance: None } => Address::EVERYONE,
            eye => self.address_of(eye),
        }
    }

    /// The scope that an eye is in.
    #[inline]
    pub(crate) fn address_of(&self, eye: Eye) -> Address {
        let layer = |(height, at): (f32, Point3)| (at.z() / f64::from(height)).floor() as i32;
        Address {
            cell: self.cell_of(eye.flat()),
            layer: self.layer_height().zip(eye.at).map_or(0, layer),
            realm: self.realm(eye.instance),
        }
    }

    #[inline]
    pub(crate) fn realm(&self, instance: Option<Instance>) -> Realm {
        if self.has_instances() {
            instance.map_or(Realm::Open, Realm::Instance)
        } else {
            Realm::All
        }
    }

    /// The cell of the scope that a position belongs to. With no grid or no position there is none.
    #[inline]
    pub(crate) fn cell_of(&self, position: Option<Point>) -> Option<Cell> {
        Some(self.space?.cell_of(position?))
    }

    /// The area within which the points of a scope's actors are encoded.
    pub(crate) fn area(&self, cell: Option<Cell>) -> Option<Area> {
        Some(self.space?.area(cell?))
    }

    /// The square of the distance from an eye to the middle of a scope. It is zero if either is not on the grid.
    pub(crate) fn squared_distance(&self, eye: Eye, scope: Address) -> f32 {
        let (Some(space), Some(at), Some(cell)) = (self.space, eye.at, scope.cell) else {
            return 0.0;
        };
        let [x, y] = space.offset(space.centre(cell), at.flat());
        x * x + y * y + self.height_above(at, scope.layer).map_or(0.0, |z| z * z)
    }

    /// How far a point is above the middle of a layer, if the rules have layers.
    pub(crate) fn height_above(&self, at: Point3, layer: i32) -> Option<f32> {
        Some((at.z() - (f64::from(layer) + 0.5) * f64::from(self.layer_height()?)) as f32)
    }

    /// Visits each awake component that has a position: all that Step can have moved.
    #[inline]
    pub(crate) fn each_stepped(
        &self,
        world: &World,
        mut visit: impl FnMut(ActorId, Option<Point>),
    ) {
        for component in &self.components {
            component.each_awake(world, &mut visit);
        }
    }

    /// The shortest way from one point to another, across an edge if the world wraps.
    #[inline]
    pub(crate) fn offset(&self, from: Point, to: Point) -> [f32; 2] {
        self.space.map_or(to - from, |space| space.offset(from, to))
    }

    #[inline]
    pub(crate) fn offset3(&self, from: Point3, to: Point3) -> [f32; 3] {
        let [x, y] = self.offset(from.flat(), to.flat());
        [x, y, from.rise_to(to)]
    }

    /// Whether two points are at most so far apart. No two are within a distance that is below zero.
    #[inline]
    pub(crate) fn is_within(&self, from: Point3, to: Point3, distance: f32) -> bool {
        let [x, y, z] = self.offset3(from, to);
        x * x + y * y + z * z <= distance * distance.abs()
    }

    /// A blend by `part` that takes the shortest way too.
    pub(crate) fn blend_by(&self, part: f32) -> Blend {
        let mut by = Blend::new(part);
        by.space = self.space;
        by
    }

    /// Has a copy of a locator judge moves that took so many times as long as usual.
    pub(crate) fn stretch(&mut self, from: &Self, times: f32) {
        self.teleport_distance = from.teleport_distance * times;
    }

    /// Whether a move is too long to be drawn as a glide.
    #[inline]
    pub(crate) fn is_teleport(&self, from: Option<Point3>, to: Option<Point3>) -> bool {
        let (Some(from), Some(to)) = (from, to) else { return false };
        let [x, y, z] = self.offset3(from, to);
        (x * x + y * y + z * z).sqrt() > self.teleport_distance
    }

    /// The first position among the actor's elements, here and below.
    #[inline]
    fn own_position(&self, world: &World, actor: ActorId) -> Option<Point> {
        self.elements.iter().find_map(|element| element.position(world, actor))
    }

    fn own_position3(&self, world: &World, actor: ActorId) -> Option<Point3> {
        self.elements.iter().find_map(|element| element.position3(world, actor))
    }

    #[inline]
    fn own_instance(&self, world: &World, actor: ActorId) -> Option<Instance> {
        self.has_instances().then(|| world.get(actor).map(|&InInstance(it)| it))?
    }

    #[inline]
    fn parent<'a>(&self, world: &'a World, actor: ActorId) -> Option<&'a Parent> {
        self.has_attaching().then(|| world.get(actor))?
    }
}

impl World {
    /// Where an actor is, with the frames of any parents applied. An attached actor that has no position is where
    /// its parent is. It gives nothing for an actor that is nowhere, or in a world without rules.
    pub fn locate(&self, actor: ActorId) -> Option<Location> {
        self.locator()?.locate(self, actor)
    }
}
