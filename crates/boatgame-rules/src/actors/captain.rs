//! Who owns a boat: their name, their colour and their money.

use wakeline::Wire;

/// Whose a boat is, or who is on foot.
#[derive(Wire, Clone, Debug, PartialEq, Eq)]
pub struct Captain {
    /// Shown overhead.
    #[wire(max_len = 32)]
    pub name: String,
    /// Which of eight colours they have.
    #[wire(bits = 3)]
    pub colour: u8,
}

/// On a boat: its captain's money.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Purse {
    /// What they can spend.
    pub coins: u32,
    /// What they were ever paid.
    pub earned: u32,
    /// How often.
    pub deliveries: u32,
}
