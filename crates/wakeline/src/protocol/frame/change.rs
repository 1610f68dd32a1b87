//! An input, told as how it differs from what its actor's past leads both ends to expect.

use smallvec::SmallVec;

use crate::{
    input::{
        Input,
        axes::{Axes, Axis, Sort, Values},
    },
    replication::held_input::Held,
    wire::{BitReader, BitWriter, DecodeError, unzigzag, zigzag},
};

/// The axes that are not as expected, in order, each with a number that says how.
pub(crate) type Differences = SmallVec<[(usize, u64); 4]>;

/// What one tick's input changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Change {
    pub(crate) differences: Differences,
    /// Whether the change before is taken to have been in the tick before, so that its speed goes on.
    pub(crate) is_continued: bool,
}

/// Finds and applies changes. It has only the buffer that the work needs.
#[derive(Default)]
pub(crate) struct Differ {
    encoding: BitWriter,
}

impl Differ {
    /// Gives nothing for an input that cannot be told this way, and must go whole.
    pub(crate) fn find<I: Input>(
        &mut self,
        axes: &Axes,
        past: &Held<I>,
        input: &I,
        is_continued: bool,
    ) -> Option<Change> {
        let past = self.split_past(axes, past, is_continued).ok()?;
        let new = self.split(axes, input, past.held.clone()).ok()?;
        let mut differences = Differences::new();
        for (index, &axis) in axes.all().iter().enumerate() {
            let expected = past.expected(axis, index, &new);
            if new[index] != expected {
                let difference = match axis.sort {
                    Sort::Level => new[index],
                    Sort::Switches | Sort::Presses => new[index] ^ expected,
                    Sort::Number => {
                        let (direction, speed) = past.trend(axis, index);
                        let moved = new[index].wrapping_sub(expected).wrapping_mul(direction);
                        zigzag(signed(moved.wrapping_sub(speed), axis))
                    }
                };
                differences.push((index, difference));
            }
        }
        (!differences.is_empty()).then_some(Change { differences, is_continued })
    }

    pub(crate) fn apply<I: Input>(
        &mut self,
        axes: &Axes,
        past: &Held<I>,
        change: &Change,
    ) -> Result<I, DecodeError> {
        let past = self.split_past(axes, past, change.is_continued)?;
        let (mut new, mut differences) = (past.held.clone(), change.differences.iter().peekable());
        for (index, &axis) in axes.all().iter().enumerate() {
            let expected = past.expected(axis, index, &new);
            new[index] = match (differences.next_if(|(at, _)| *at == index), axis.sort) {
                (None, _) => expected,
                (Some(&(_, level)), Sort::Level) => level,
                (Some(&(_, flipped)), Sort::Switches | Sort::Presses) => expected ^ flipped,
                (Some(&(_, difference)), Sort::Number) => {
                    let (direction, speed) = past.trend(axis, index);
                    let moved = speed.wrapping_add_signed(unzigzag(difference));
                    expected.wrapping_add(moved.wrapping_mul(direction))
                        & u64::MAX >> (64 - axis.bits)
                }
            };
        }
        self.encoding.clear();
        axes.join(&new, &mut self.encoding)?;
        BitReader::new(self.encoding.finish()).last()
    }

    #[inline]
    fn split_past<I: Input>(
        &mut self,
        axes: &Axes,
        past: &Held<I>,
        is_continued: bool,
    ) -> Result<Past, DecodeError> {
        let held = self.split(axes, &past.input, axes.zeros())?;
        let before = past.before.as_ref().and_then(|it| self.split(axes, it, held.clone()).ok());
        Ok(Past { held, before, is_continued })
    }

    #[inline]
    fn split<I: Input>(
        &mut self,
        axes: &Axes,
        input: &I,
        mut values: Values,
    ) -> Result<Values, DecodeError> {
        self.encoding.clear();
        input.encode(&mut self.encoding);
        axes.split(&mut self.encoding, &mut values).map(|()| values)
    }
}

struct Past {
    held: Values,
    before: Option<Values>,
    is_continued: bool,
}

impl Past {
    /// What an axis is if nothing is said of it. The axes before it in `new` must be known.
    #[inline]
    fn expected(&self, axis: Axis, index: usize, new: &[u64]) -> u64 {
        match axis.sort {
            Sort::Presses => new[index - 1] & !self.held[index - 1],
            _ => self.held[index],
        }
    }

    /// Which way a number last moved, as 1 or −1, and how far it is expected to if it moves again.
    #[inline]
    fn trend(&self, axis: Axis, index: usize) -> (u64, u64) {
        let before = self.before.as_ref().unwrap_or(&self.held);
        let moved = signed(self.held[index].wrapping_sub(before[index]), axis);
        let speed = if self.is_continued { moved.unsigned_abs() } else { 0 };
        (if moved < 0 { u64::MAX } else { 1 }, speed.max(1))
    }
}

/// The axis's low bits of a number, in two's complement.
#[inline]
fn signed(number: u64, axis: Axis) -> i64 {
    let unused = 64 - axis.bits;
    (number << unused) as i64 >> unused
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        input::{Aim, Buttons},
        math::Point,
        wire::Wire,
    };

    bitflags::bitflags! {
        #[derive(Clone, Copy)]
        struct Button: u8 { const JUMP = 1; const FIRE = 2; }
    }

    #[derive(Wire, Clone, Default, Debug, PartialEq)]
    struct Mixed {
        aim: Option<Aim>,
        buttons: Buttons<Button>,
        #[wire(bits = 3)]
        gear: u8,
        target: Option<(Point, i64, u64)>,
        tail: Vec<u8>,
    }

    impl Input for Mixed {}

    fn mixed() -> impl Strategy<Value = Mixed> {
        let target = prop::option::of((-1e9..1e9, any::<i64>(), any::<u64>()));
        let tail = prop::collection::vec(any::<u8>(), 0..31);
        (prop::option::of(-4.0_f32..4.0), any::<[u8; 3]>(), target, tail).prop_map(
            |(yaw, [down, tapped, gear], target, tail)| {
                let mut buttons = Buttons::default();
                buttons.update(Button::from_bits_truncate(down));
                buttons.tap(Button::from_bits_truncate(tapped));
                let target =
                    target.map(|(x, signed, unsigned)| (Point::new(x, -x), signed, unsigned));
                Mixed {
                    aim: yaw.map(|yaw| Aim::new(yaw, yaw)),
                    buttons,
                    gear: gear % 8,
                    target,
                    tail,
                }
            },
        )
    }

    fn differences(before: Mixed, held: Mixed, input: &Mixed) -> Option<Differences> {
        let (axes, past) =
            (Axes::new(&Mixed::schema()), Held { input: held, before: Some(before) });
        Differ::default().find(&axes, &past, input, true).map(|change| change.differences)
    }

    #[test]
    fn a_steady_turn_through_the_wrap_differs_by_zero() {
        let step = std::f32::consts::TAU / 64.0;
        let facing =
            |steps: f32| Mixed { aim: Some(Aim::new(steps * step, 0.0)), ..Mixed::default() };
        assert_eq!(*differences(facing(-30.0), facing(-32.0), &facing(30.0)).unwrap(), [(1, 0)]);
    }

    #[test]
    fn a_button_that_goes_down_implies_its_press() {
        let mut firing = Mixed::default();
        firing.buttons.update(Button::FIRE);
        assert_eq!(*differences(Mixed::default(), Mixed::default(), &firing).unwrap(), [(3, 2)]);
    }

    #[test]
    fn a_number_that_misses_by_over_half_its_range_wraps_back_into_it() {
        let (axes, mut differ) = (Axes::new(&Mixed::schema()), Differ::default());
        let with_tail = |len| Mixed { tail: vec![0; len], ..Mixed::default() };
        let past = Held { input: with_tail(30), before: Some(with_tail(0)) };
        let change = differ.find(&axes, &past, &with_tail(1), true).unwrap();
        assert_eq!(differ.apply(&axes, &past, &change), Ok(with_tail(1)));
    }

    #[test]
    fn an_input_with_too_long_a_list_must_go_whole() {
        let long = Mixed { tail: vec![1; 40], ..Mixed::default() };
        assert_eq!(differences(Mixed::default(), Mixed::default(), &long), None);
    }

    proptest! {
        #[test]
        fn a_change_gives_the_input_that_it_was_found_for(
            before in prop::option::of(mixed()), held in mixed(), input in mixed(), is_continued: bool,
        ) {
            let (axes, mut differ) = (Axes::new(&Mixed::schema()), Differ::default());
            let past = Held { input: held, before };
            match differ.find(&axes, &past, &input, is_continued) {
                Some(change) => prop_assert_eq!(differ.apply(&axes, &past, &change), Ok(input)),
                None => prop_assert_eq!((input.aim, input.tail), (past.input.aim, past.input.tail)),
            }
        }
    }
}
