//! The derive macros of Wakeline. Use them through the `wakeline` crate.

mod attributes;
mod input;
mod shape;
mod wire;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Derives `Wire` for a struct or an enum whose fields are all `Wire`.
///
/// | On a field | For | Holds it as |
/// |---|---|---|
/// | `#[wire(range = 0..=100)]` | integers | the fewest bits that cover the range; clamped |
/// | `#[wire(bits = 5)]` | integers | that many bits; clamped |
/// | `#[wire(range = -20.0..=20.0, step = 0.01)]` | floats | a multiple of the step; clamped, and NaN is zero |
/// | `#[wire(angle = 12)]` | floats, in radians | that many bits of a turn; wrapped, and smoothed the short way |
/// | `#[wire(max_len = 32)]` | `String`, `Vec` | at most that many bytes or items; cut |
/// | `#[wire(position)]` | `Point`, or a struct with a position | as it is; it places the actor in the grid |
/// | `#[wire(smooth = 0.1)]` | floats, points, and what holds them | as it is; a misprediction fades out of the picture in that many seconds, from 0 to 0.5, and not in 0.35 |
/// | `#[wire(smooth = false)]` | the same | as it is; it is drawn as an integer is, with no blending and no fading |
///
/// A field is rounded after every step, so a change of less than half its `step` in one tick is lost. With
/// `step = 0.01` at 60 Hz, a speed that loses a quarter of itself each second stops falling at 1.2. Choose a finer
/// step, or take off at least one step in each tick.
///
/// An attribute on an `Option`, an array or a glam vector applies to what is inside.
///
/// `#[wire(plain)]` on a struct that is `bytemuck::Pod` makes slices of it one bulk copy.
#[proc_macro_derive(Wire, attributes(wire))]
pub fn derive_wire(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    wire::derive(&item).unwrap_or_else(Error::into_compile_error).into()
}

/// Derives `Input` for a struct whose fields are all inputs.
#[proc_macro_derive(Input)]
pub fn derive_input(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    input::derive(&item).unwrap_or_else(Error::into_compile_error).into()
}
