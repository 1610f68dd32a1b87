//! Flags that sort actors into kinds, so that rules and drawing code can ask for all of one kind.

bitflags::bitflags! {
    /// What kind of actor this is.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Tag: u16 {
        /// A player: on foot, on a deck, or else the boat that they steer.
        const PLAYER = 1;
        /// The server steers it.
        const BOT = 1 << 1;
        /// It has a `Boat`.
        const BOAT = 1 << 2;
        /// A boat or a hand whose player is ashore.
        const MOORED = 1 << 3;
        /// It has a `Walker`.
        const WALKER = 1 << 4;
        /// It has a `Shot`.
        const SHOT = 1 << 5;
        /// It has a `Prop`.
        const PROP = 1 << 6;
        /// The player at this machine controls it.
        const LOCAL = 1 << 7;
        /// It has a `Hand`.
        const HAND = 1 << 8;
        /// It has a `Racer`.
        const RACING = 1 << 9;
    }
}
