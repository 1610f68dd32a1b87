//! The game's input: all that a player or a bot can tell an actor to do in one tick.

use wakeline::{
    Input, Stick, Wire,
    input::{Aim, Buttons, CoarseAim},
};

bitflags::bitflags! {
    /// The buttons, by what they do.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Button: u8 {
        /// Jumps.
        const JUMP = 1;
        /// Crouches.
        const CROUCH = 1 << 1;
        /// Digs, or fires the sling or the cannon.
        const LEFT_TRIGGER = 1 << 2;
        /// Builds.
        const RIGHT_TRIGGER = 1 << 3;
        /// Steps off the boat, or back on.
        const BOARD = 1 << 4;
        /// Swaps the shovel and the sling.
        const SWAP = 1 << 5;
        /// Goes back to the nearest dock, boat and all, for one who is stuck.
        const RESCUE = 1 << 6;
        /// Loads the first cargo that the dock offers.
        const LOAD = 1 << 7;
    }
}

/// What a player does in a tick.
#[derive(Wire, Input, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// In a boat, rudder and throttle. On foot, right and forward.
    pub stick: Stick,
    /// Without it a walker keeps looking the same way, and a cannon fires ahead.
    /// A boat needs it only to fire, so sailing costs no bytes for it.
    pub aim: Option<CoarseAim<10>>,
    /// The buttons.
    pub buttons: Buttons<Button>,
}

impl Controls {
    /// Sets the aim, once the buttons are set. Others get it coarsely, and the server exactly while a trigger is held.
    pub fn aim_at(&mut self, aim: Option<Aim>) {
        let fires = self.holds(Button::LEFT_TRIGGER | Button::RIGHT_TRIGGER);
        self.aim = aim.map(if fires { CoarseAim::with_exact } else { CoarseAim::new });
    }

    /// Whether a button is down, or was tapped within this tick.
    pub fn holds(&self, button: Button) -> bool {
        (self.buttons.down() | self.buttons.pressed()).intersects(button)
    }

    pub(crate) fn presses(&self, button: Button) -> bool {
        self.buttons.pressed().intersects(button)
    }
}
