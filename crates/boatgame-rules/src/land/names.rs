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

/// Eight of the first generator's regions span over 2 km, so the first word is enough.
pub(crate) fn in_wide_region(region: Cell, identity: u64) -> String {
    name(region, (identity % SECOND.len() as u64) as usize)
}

/// The second generator's are half as wide, so the second word tells neighbouring squares of them apart.
pub(crate) fn in_narrow_region(region @ Cell { x, y }: Cell) -> String {
    let square = x.div_euclid(8).rem_euclid(3) * 4 + y.div_euclid(8).rem_euclid(4);
    let place = x.rem_euclid(8) * 5 + y.rem_euclid(8) * 7;
    name(region, (square + place) as usize % SECOND.len())
}

fn name(Cell { x, y }: Cell, second: usize) -> String {
    format!("{} {}", FIRST[y.rem_euclid(8) as usize][x.rem_euclid(8) as usize], SECOND[second])
}
