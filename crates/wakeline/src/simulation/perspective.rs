//! Works out where one player looks from: the actors that they control, and the viewpoints that the game has added.

use crate::{
    limits::MAX_LOCAL_SEATS,
    math::Point,
    world::{
        ActorId, World,
        location::{Eye, Location},
        locator::Locator,
    },
};

/// A place that a player [sees from](crate::Referee::set_viewpoints), beside the actors that they control.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// Wherever this actor goes, for as long as it exists.
    Actor(ActorId),
    /// A fixed place.
    At(Location),
}

/// What a player's view depends on.
#[derive(Clone, Copy)]
pub(crate) struct Perspective<'a> {
    pub(crate) is_admin: bool,
    pub(crate) outlook: &'a Outlook,
}

/// The actors in it may have been destroyed since.
#[derive(Default)]
pub(crate) struct Outlook {
    /// That of the first local seat.
    actor: Option<ActorId>,
    /// Where the player's own actor last was, or where the game has put the view since. It counts while there is no
    /// other viewpoint.
    eye: Eye,
    /// Most players have one actor, and look from that alone.
    more: Option<Box<More>>,
}

#[derive(Default)]
struct More {
    seats: [Option<ActorId>; MAX_LOCAL_SEATS - 1],
    viewpoints: Vec<Viewpoint>,
    /// All that the player now looks from, with one that has a position first.
    eyes: Vec<Eye>,
}

impl Outlook {
    #[inline]
    pub(crate) fn seat(&self, seat: usize) -> Option<ActorId> {
        match seat.checked_sub(1) {
            None => self.actor,
            Some(other) => *self.more.as_ref()?.seats.get(other)?,
        }
    }

    pub(super) fn seat_mut(&mut self, seat: usize) -> &mut Option<ActorId> {
        match seat.checked_sub(1) {
            None => &mut self.actor,
            Some(other) => &mut self.more.get_or_insert_default().seats[other],
        }
    }

    /// The actors that the player controls.
    #[inline]
    pub(crate) fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.actor.into_iter().chain(self.more.iter().flat_map(|more| more.seats).flatten())
    }

    #[inline]
    pub(crate) fn controls(&self, actor: ActorId) -> bool {
        self.actor == Some(actor)
            || self.more.as_ref().is_some_and(|more| more.seats.contains(&Some(actor)))
    }

    /// The first viewpoint and the others, as they were last [followed](Self::follow).
    #[inline]
    pub(crate) fn split_eyes(&self) -> (Eye, &[Eye]) {
        let eyes = self.more.as_ref().and_then(|more| more.eyes.split_first());
        eyes.map_or((self.eye, &[]), |(first, others)| (*first, others))
    }

    #[inline]
    pub(crate) fn eyes(&self) -> impl Iterator<Item = Eye> {
        let (first, others) = self.split_eyes();
        [first].into_iter().chain(others.iter().copied())
    }

    pub(super) fn set_viewpoints(&mut self, viewpoints: &[Viewpoint]) {
        if self.more.is_some() || !viewpoints.is_empty() {
            self.more.get_or_insert_default().viewpoints = viewpoints.to_vec();
        }
    }

    pub(super) fn look_from(&mut self, at: Point) {
        self.eye.at = Some(at.into());
    }

    pub(super) fn set_eye(&mut self, eye: Eye) {
        self.eye = eye;
    }

    /// All that does not follow from the local seats.
    pub(super) fn places(&self) -> (Eye, &[Viewpoint]) {
        (self.eye, self.more.as_ref().map_or(&[], |more| &more.viewpoints))
    }

    /// Moves the viewpoints to where their actors are.
    #[inline]
    pub(super) fn follow(&mut self, locator: &Locator, world: &World) {
        let eye_of = |actor| world.contains(actor).then(|| locator.eye(world, actor));
        let Self { actor, eye: last, more } = self;
        let mut keep = |eye: Eye| {
            *last = Eye { at: eye.at.or(last.at), ..eye };
            *last
        };
        let Some(More { seats, viewpoints, eyes }) = more.as_deref_mut() else {
            actor.and_then(eye_of).map(keep);
            return;
        };
        let placed = |eyes: &[Eye]| eyes.iter().position(|eye| eye.at.is_some());
        eyes.clear();
        eyes.extend([*actor].iter().chain(&*seats).filter_map(|&actor| eye_of(actor?)));
        let own = eyes.get(placed(eyes).unwrap_or(0)).map(|&eye| keep(eye));
        eyes.extend(viewpoints.iter().filter_map(|&viewpoint| match viewpoint {
            Viewpoint::Actor(actor) => eye_of(actor),
            Viewpoint::At(Location { at, instance, .. }) => Some(Eye { at: Some(at), instance }),
        }));
        match (placed(eyes), own) {
            (Some(index), _) => eyes.swap(0, index),
            (None, Some(own)) => eyes[0] = own,
            (None, None) => {}
        }
    }

    /// Whether any viewpoint is now within a distance of a place. A rider's is where the rider is, and not its root.
    pub(super) fn is_near(
        &self,
        place: Location,
        distance: f32,
        locator: &Locator,
        world: &World,
    ) -> bool {
        let viewpoints = self.more.iter().flat_map(|more| more.viewpoints.iter().copied());
        let located = |viewpoint| match viewpoint {
            Viewpoint::Actor(actor) => locator.locate(world, actor),
            Viewpoint::At(location) => Some(location),
        };
        let mut live =
            self.actors().map(Viewpoint::Actor).chain(viewpoints).filter_map(located).peekable();
        let last = self
            .eye
            .at
            .filter(|_| live.peek().is_none())
            .map(|at| Location::new(at, self.eye.instance));
        live.chain(last)
            .any(|it| it.instance == place.instance && locator.is_within(place.at, it.at, distance))
    }
}
