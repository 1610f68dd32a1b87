//! Names every colour of the models and the interface, so that they match. The sky's are in `daylight`, and the
//! sea's in the shader.

use eframe::egui::Color32;

use super::mesh::Colour;

pub const WHITE: Colour = [255; 4];
pub const CREAM: Colour = [250, 243, 226, 255];
pub const SAND: Colour = [240, 219, 164, 255];
pub const GRASS: Colour = [140, 188, 84, 255];
pub const HIGH_GRASS: Colour = [88, 152, 78, 255];
pub const LEAVES: [Colour; 3] = [[52, 128, 84, 255], [78, 152, 74, 255], [38, 106, 82, 255]];
pub const ROCK: Colour = [168, 150, 134, 255];
pub const EARTH: Colour = [164, 124, 84, 255];
pub const DECK: Colour = [214, 170, 116, 255];
pub const PLANK: Colour = [172, 124, 80, 255];
pub const TIMBER: Colour = [108, 76, 54, 255];
pub const GLASS: Colour = [48, 78, 104, 255];
pub const IRON: Colour = [58, 62, 70, 255];
pub const STEEL: Colour = [176, 184, 194, 255];
pub const SKIN: Colour = [226, 178, 142, 255];
pub const CORAL: Colour = [226, 88, 66, 255];
pub const GOLD: Colour = [255, 206, 72, 255];
pub const LAMP: Colour = [255, 232, 160, 255];
pub const MIST: Colour = [176, 204, 222, 255];
pub const SEA: Colour = [24, 104, 148, 255];
pub const SHALLOWS: Colour = [58, 170, 184, 255];
pub const NAVY: Colour = [14, 36, 58, 255];

pub const PAINTS: [(&str, Colour); 8] = [
    ("blue", [62, 124, 214, 255]),
    ("violet", [150, 96, 200, 255]),
    ("red", CORAL),
    ("yellow", [246, 190, 52, 255]),
    ("green", [58, 172, 112, 255]),
    ("orange", [240, 132, 52, 255]),
    ("pink", [232, 118, 168, 255]),
    ("slate", [52, 62, 84, 255]),
];

pub const fn ink([red, green, blue, _]: Colour) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub const fn faded([red, green, blue, _]: Colour, opacity: u8) -> Colour {
    [red, green, blue, opacity]
}
