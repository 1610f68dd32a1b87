//! What a bot has to go by, and what it answers with.

use wakeline::{ActorId, Element, Stick, World, input::Aim};

use crate::{
    actors::controls::{Button, Controls},
    land::chart::Chart,
    server::orders::Order,
};

/// The world, from one actor's place in it.
pub(crate) struct Sight<'a> {
    pub(crate) world: &'a World,
    pub(crate) seed: u64,
    pub(crate) tick: u64,
    /// The actor that it controls, and its own boat's.
    pub(crate) me: ActorId,
    pub(crate) own: ActorId,
    /// At least the boats that are near.
    pub(crate) boats: &'a [ActorId],
}

impl<'a> Sight<'a> {
    pub(crate) fn chart(&self) -> Chart<'a> {
        Chart::of(self.world, self.seed)
    }

    /// An element of its own boat's.
    pub(crate) fn own<T: Element>(&self) -> Option<&'a T> {
        self.world.get(self.own)
    }
}

/// What a bot does until it next thinks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Act {
    pub(crate) stick: Stick,
    pub(crate) aim: Option<Aim>,
    pub(crate) holds: Option<Button>,
    pub(crate) presses: Option<Button>,
    pub(crate) order: Option<Order>,
}

impl Act {
    pub(crate) fn steer(stick: Stick) -> Self {
        Self { stick, ..Self::default() }
    }

    pub(crate) fn press(button: Button) -> Self {
        Self { presses: Some(button), ..Self::default() }
    }

    pub(crate) fn order(order: Order) -> Self {
        Self { order: Some(order), ..Self::default() }
    }

    /// Brings the last tick's controls up to date. A press goes into them only once.
    pub(crate) fn apply(&mut self, controls: &mut Controls) {
        controls.stick = self.stick;
        // A bot has no crosshair, so the coarse aim is all that it needs.
        controls.aim = self.aim.map(wakeline::input::CoarseAim::new);
        controls.buttons.update(self.holds.unwrap_or(Button::empty()));
        controls.buttons.tap(self.presses.take().unwrap_or(Button::empty()));
    }
}
