//! Games are built on every attribute that the derives have accepted in a release, and `cargo-semver-checks`
//! cannot see attributes. Each is used here in every place that takes it, with the schema and bytes that it gave.

use std::{f32::consts::PI, fmt::Debug};

use wakeline::{
    Input, Point, Stick, Wire,
    input::{Aim, Buttons, Private},
    wire::{self, BitReader, BitWriter},
};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Checks the schema, and the bytes of `value` both whole and as a delta from `base`.
#[track_caller]
fn pin<T: Wire + Debug>(mut value: T, mut base: T, schema: &str, whole: &str, delta: &str) {
    assert_eq!(T::schema().to_string(), schema);
    assert_eq!(hex(&wire::to_bytes(&value)), whole, "the whole of {value:?}");
    value.quantize();
    base.quantize();
    let decoded: T = wire::from_bytes(&wire::to_bytes(&value)).unwrap();
    assert!(decoded.same(&value), "{value:?} became {decoded:?}");

    let mut writer = BitWriter::new();
    value.encode_delta(&base, &mut writer);
    assert_eq!(hex(writer.finish()), delta, "the delta from {base:?} to {value:?}");
    base.decode_delta(&mut BitReader::new(writer.finish())).unwrap();
    assert!(base.same(&value), "{value:?} became {base:?}");
}

/// Pins `#[wire($option)]` on a field of a struct, a tuple struct and both kinds of variant, and on options and arrays.
macro_rules! pin_everywhere {
    (($($option:tt)*) $type:ty, $value:expr, $schema:literal, $whole:literal, $delta:literal) => {{
        #[derive(Wire, Debug, Default)]
        struct Named {
            #[wire($($option)*)]
            bare: $type,
            #[wire($($option)*)]
            option: Option<$type>,
            #[wire($($option)*)]
            array: [$type; 2],
            #[wire($($option)*)]
            nested: std::option::Option<[Option<$type>; 1]>,
        }
        #[derive(Wire, Debug, Default)]
        struct Tuple(#[wire($($option)*)] $type);
        #[derive(Wire, Debug)]
        enum Choice {
            Tuple(#[wire($($option)*)] $type),
            Named { #[wire($($option)*)] bare: $type },
        }

        let zero = <$type>::default;
        let named = Named {
            bare: $value,
            option: Some($value),
            array: [zero(), $value],
            nested: Some([Some($value)]),
        };
        pin(
            (named, Tuple($value), Choice::Tuple($value), Choice::Named { bare: $value }),
            (Named::default(), Tuple::default(), Choice::Tuple(zero()), Choice::Tuple(zero())),
            &EVERYWHERE.replace('_', $schema),
            $whole,
            $delta,
        );
    }};
}

const EVERYWHERE: &str = "(Named { bare: _, option: Option<_>, array: [_; 2], nested: Option<[Option<_>; 1]> }, \
    Tuple { 0: _ }, Choice { Tuple { 0: _ }, Named { bare: _ } }, Choice { Tuple { 0: _ }, Named { bare: _ } })";

#[test]
fn each_packing_option_goes_on_any_field_and_reaches_into_options_and_arrays() {
    pin_everywhere!((range = -3..=9) i16, 7, "-3..=9", "5a4757a515", "eb5abdaed515");
    pin_everywhere!((bits = 3) u8, 200, "0..=7", "7ffcdf1f", "fff7ffef3f");
    pin_everywhere!((range = -2.0..=2.0, step = 0.25) f32, 1.3, "-2..=2 step 0.25", "6d43edd6b40d", "b75bdbdbaded06");
    pin_everywhere!((angle = 5) f32, 2.5 * PI, "angle 5", "28026884a008", "a351d1d1a86804");
    pin_everywhere!((max_len = 2) String, "abc".into(), "String max 2", "87893d4ccc61621f26769898c3c41e2606", "1f26f661623d4cec87897d98580f13fb3031");
    pin_everywhere!((max_len = 2) Vec<u8>, vec![1, 2, 3], "[u8] max 2", "1520b002045201025780400508a80081152000", "5780c01520d00a107805085c0102ad00812b4000");
}

#[test]
fn range_and_bits_take_every_integer_and_step_and_angle_both_floats() {
    #[derive(Wire, Debug, Default)]
    struct Unsigned(
        #[wire(range = 1..=6)] u8,
        #[wire(bits = 9)] u16,
        #[wire(range = 0..=u32::MAX)] u32,
        #[wire(bits = 64)] u64,
        #[wire(range = 5..=5)] usize,
    );
    pin(
        Unsigned(4, 300, 70_000, u64::MAX, 9),
        Unsigned::default(),
        "Unsigned { 0: 1..=6, 1: 0..=511, 2: 0..=4294967295, 3: 0..=18446744073709551615, 4: 5..=5 }",
        "6309171100f0ffffffffffffff0f",
        "d79ea6818b38",
    );

    #[derive(Wire, Debug, Default)]
    struct Signed(
        #[wire(bits = 1)] i8,
        #[wire(range = i16::MIN..=-1)] i16,
        #[wire(bits = 20)] i32,
        #[wire(range = -5..=5)] i64,
        #[wire(bits = 4)] isize,
    );
    pin(
        Signed(-1, -300, -70_000, 3, -9),
        Signed::default(),
        "Signed { 0: -1..=0, 1: -32768..=-1, 2: -524288..=524287, 3: -5..=5, 4: -8..=7 }",
        "a8fd90ee8600",
        "d555d2be45c400",
    );

    #[derive(Wire, Debug, Default)]
    struct Doubles(#[wire(range = -1.0..=1.0, step = 0.5)] f64, #[wire(angle = 22)] f64);
    pin(
        Doubles(-0.6, 1.0),
        Doubles::default(),
        "Doubles { 0: -1..=1 step 0.5, 1: angle 22 }",
        "c17c5100",
        "9309f345",
    );
}

#[test]
fn options_take_constant_expressions_in_any_order_and_in_several_attributes() {
    const SIDE: u32 = 4;
    type Count = u16;

    #[derive(Wire, Debug, Default)]
    struct Spelled {
        #[wire(range = -(SIDE as i32)..=SIDE * SIDE - 1)]
        computed: i8,
        #[wire(bits = SIDE + 1,)]
        aliased: Count,
        #[wire(step = 1.0 / 4.0, range = 0.0..=SIDE)]
        step_first: f32,
        #[wire(range = -8..=8)]
        #[wire(step = 2)]
        whole_numbers: f32,
        #[wire(angle = SIDE)]
        turn: f32,
        #[wire(max_len = SIDE as usize)]
        items: Vec<bool>,
        #[wire()]
        r#type: u8,
    }
    pin(
        Spelled {
            computed: -2,
            aliased: 17,
            step_first: 2.75,
            whole_numbers: -4.0,
            turn: -PI / 2.0,
            items: vec![true, false, true],
            r#type: 9,
        },
        Spelled::default(),
        "Spelled { computed: -4..=15, aliased: 0..=31, step_first: 0..=4 step 0.25, \
         whole_numbers: -8..=8 step 2, turn: angle 4, items: [bool] max 4, r#type: u8 }",
        "222ee16e02",
        "c57895bc3b01",
    );
}

#[test]
fn wire_is_derived_for_generic_and_empty_types() {
    #[derive(Wire, Debug)]
    struct Generic<T, const N: usize, U = bool>
    where
        T: Copy,
    {
        #[wire(max_len = N)]
        items: Vec<T>,
        #[wire(bits = 2)]
        array: [u8; N],
        other: U,
    }
    pin::<Generic<u8, 2>>(
        Generic { items: vec![5, 6, 7], array: [1, 2], other: true },
        Generic { items: vec![5], array: [1, 0], other: true },
        "Generic { items: [u8] max 2, array: [0..=3; 2], other: bool }",
        "55609001",
        "8b4105",
    );

    #[derive(Wire, Debug)]
    struct Unit;
    #[derive(Wire, Debug)]
    enum Only {
        One,
    }
    pin((Unit, Only::One), (Unit, Only::One), "(Unit, Only { One })", "", "00");

    // A variant goes by its place in the list, and not by its discriminant.
    #[derive(Wire, Debug)]
    enum Numbered {
        High = 9,
        Low = 0,
    }
    pin(Numbered::Low, Numbered::High, "Numbered { High, Low }", "01", "01");
}

#[test]
fn position_goes_on_a_point_or_on_whatever_has_one() {
    #[derive(Wire, Debug)]
    struct Tuple(Point, #[wire(position)] Point);
    #[derive(Wire, Debug)]
    struct Generic<T> {
        #[wire(position)]
        inner: T,
    }
    #[derive(Wire, Debug)]
    enum Place {
        Nowhere(Point),
        Maybe(#[wire(position)] Option<Point>),
        Inside {
            #[wire(position)]
            outer: Generic<Tuple>,
        },
    }
    #[derive(Wire)]
    struct Unmarked(Point);

    let (here, there) = (Point::new(1.0, -2.0), Point::new(3.0, 4.0));
    let inside = |at| Place::Inside { outer: Generic { inner: Tuple(Point::ORIGIN, at) } };
    assert_eq!((Place::HAS_POSITION, Unmarked::HAS_POSITION), (true, false));
    assert_eq!(Unmarked(here).position(), None);
    assert_eq!(Place::Nowhere(here).position(), None);
    assert_eq!(Place::Maybe(None).position(), None);
    for mut place in [Place::Maybe(Some(here)), inside(here)] {
        assert_eq!(place.position(), Some(here));
        *place.position_mut().unwrap() = there;
        assert_eq!(place.position(), Some(there));
    }
    pin(
        inside(here),
        inside(there),
        "Place { Nowhere { 0: Point }, Maybe { 0: position Option<Point> }, \
         Inside { outer: position Generic { inner: position Tuple { 0: Point, 1: position Point } } } }",
        "870080ff0f",
        "2fe5fff97f01",
    );
}

#[test]
fn plain_changes_only_how_a_list_of_the_struct_is_sent() {
    #[derive(Wire, Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
    #[wire(plain)]
    #[repr(C)]
    struct Named {
        count: u32,
    }
    #[derive(Wire, Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    #[wire(plain)]
    struct Tuple<T>(T)
    where
        T: bytemuck::Pod;

    let (one, two) = (Named { count: 1 }, Named { count: 2 });
    pin(one, two, "plain Named { count: u32 }", "03", "07");
    pin(
        vec![one, two],
        vec![one],
        "[plain Named { count: u32 }]",
        "150000002000000000",
        "4500000000",
    );
    pin(vec![Tuple(-2_i32)], Vec::new(), "[plain Tuple { 0: i32 }]", "f3ffffff07", "f3ffffff07");
}

#[cfg(feature = "glam")]
#[test]
fn options_reach_into_each_of_glams_vectors() {
    use glam::{
        DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A,
        Vec4,
    };

    /// Each vector must have the schema and bytes of the array beside it.
    macro_rules! same_as_arrays {
        ($option:meta, $item:expr; $($vector:ident = [$scalar:ty; $len:literal]),*) => {$({
            #[derive(Wire)]
            struct Field(#[$option] Option<$vector>);
            let vector = Field(Some($vector::from_array([$item; $len])));
            let vector = (Field::schema().to_string(), wire::to_bytes(&vector));
            {
                #[derive(Wire)]
                struct Field(#[$option] Option<[$scalar; $len]>);
                let array = Field(Some([$item; $len]));
                assert_eq!(vector, (Field::schema().to_string(), wire::to_bytes(&array)));
            }
        })*};
    }
    same_as_arrays!(wire(range = -1.0..=1.0, step = 0.25), 0.5;
        Vec2 = [f32; 2], Vec3 = [f32; 3], Vec3A = [f32; 3], Vec4 = [f32; 4], Quat = [f32; 4],
        DVec2 = [f64; 2], DVec3 = [f64; 3], DVec4 = [f64; 4]);
    same_as_arrays!(wire(range = -4..=9), -3; IVec2 = [i32; 2], IVec3 = [i32; 3], IVec4 = [i32; 4]);
    same_as_arrays!(wire(bits = 3), 5; UVec2 = [u32; 2], UVec3 = [u32; 3], UVec4 = [u32; 4]);
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Button: u8 { const JUMP = 1; const FIRE = 2; }
}

#[derive(Wire, Input, Clone, Debug, Default, PartialEq)]
struct Controls<T> {
    walk: Stick,
    look: Aim,
    #[wire(bits = 2)]
    slot: u8,
    hand: Hand,
    extra: T,
}

#[derive(Wire, Input, Clone, Debug, Default, PartialEq)]
struct Hand(Buttons<Button>, Idle);

#[derive(Wire, Input, Clone, Debug, Default, PartialEq)]
struct Idle;

fn pressing(button: Button) -> Controls<Private<u8>> {
    let mut hand = Hand::default();
    hand.0.update(button);
    let (walk, look) = (Stick::new(1.0, 0.0), Aim::new(1.0, 0.5));
    Controls { walk, look, slot: 2, hand, extra: Private::new(7) }
}

#[test]
fn input_passes_each_method_on_to_the_fields_of_any_struct() {
    assert_eq!((Controls::<Private<u8>>::HAS_PRIVATE, Controls::<u8>::HAS_PRIVATE), (true, false));
    let jumping = pressing(Button::JUMP);

    let mut absorbed = pressing(Button::FIRE);
    absorbed.absorb(&jumping);
    assert_eq!((absorbed.hand.0.down(), absorbed.hand.0.pressed()), (Button::FIRE, Button::all()));

    let mut ended = jumping.clone();
    ended.end_tick();
    assert_eq!((ended.hand.0.down(), ended.hand.0.pressed()), (Button::JUMP, Button::empty()));
    assert_eq!(ended, Controls { hand: ended.hand.clone(), ..jumping.clone() });

    let mut redacted = jumping.clone();
    redacted.redact();
    assert_eq!(redacted, Controls { extra: Private::default(), ..jumping.clone() });

    let mut released = jumping.clone();
    released.release();
    let at_rest = Controls { look: jumping.look, extra: Private::new(0), ..Controls::default() };
    assert_eq!(released, at_rest);
}

#[test]
fn an_input_takes_the_attributes_of_wire() {
    pin(
        pressing(Button::JUMP),
        pressing(Button::FIRE),
        "Controls { walk: Stick, look: Aim { yaw: i16, pitch: -16383..=16383 }, slot: 0..=3, \
         hand: Hand { 0: flags(JUMP = 1, FIRE = 2), 1: Idle }, extra: Private { 0: Option<u8> } }",
        "e7be285e54db03",
        "b801",
    );
}
