//! Names each dock from its place on the map, so that names cost no bytes and neighbours never share one.

use wakeline::grid::Cell;

/// One for each region of a square of eight by eight, so that neighbours differ.
const FIRST: [[&str; 8]; 8] = [
    ["Gull", "Amber", "Otter", "Windy", "Pearl", "Tern", "Copper", "Mussel"],
    ["Lantern", "Seal", "Bramble", "Coral", "Anchor", "Misty", "Puffin", "Saffron"],
    ["Oyster", "Rook", "Clover", "Driftwood", "Heron", "Ember", "Salt", "Juniper"],
    ["Marlin", "Willow", "Cinder", "Plover", "Honey", "Flint", "Whelk", "Sunny"],
    ["Thistle", "Crab", "Silver", "Osprey", "Maple", "Cockle", "Foggy", "Pepper"],
    ["Walrus", "Cedar", "Bell", "Shrimp", "Indigo", "Pelican", "Moss", "Skipper"],
    ["Turtle", "Ginger", "Sandy", "Mackerel", "Raven", "Olive", "Whale", "Hazel"],
    ["Lobster", "Fern", "Compass", "Lemon", "Petrel", "Rusty", "Minnow", "Stormy"],
];
const SECOND: [&str; 12] = [
    "Point", "Cove", "Quay", "Landing", "Bay", "Wharf", "Haven", "Reach", "Key", "Head", "Pier",
    "Sound",
];

pub(crate) fn of_dock(Cell { x, y }: Cell, identity: u64) -> String {
    let first = FIRST[y.rem_euclid(8) as usize][x.rem_euclid(8) as usize];
    format!("{first} {}", SECOND[(identity % SECOND.len() as u64) as usize])
}
