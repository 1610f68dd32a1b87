//! Reads the options in `#[wire(...)]`, and turns them into a field's format, or into an error that says how to mend them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Error, Expr, ExprLit, ExprRange, GenericArgument, Lit, PathArguments, RangeLimits,
    Result, Type, meta::ParseNestedMeta, spanned::Spanned,
};

fn each_wire_option(
    attributes: &[Attribute],
    mut read: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    for attribute in attributes {
        if attribute.path().is_ident("wire") {
            attribute.parse_nested_meta(&mut read)?;
        }
    }
    Ok(())
}

/// Whether a type is marked `plain`.
pub fn is_plain(attributes: &[Attribute]) -> Result<bool> {
    let mut plain = false;
    each_wire_option(attributes, |option| {
        plain = option.path.is_ident("plain");
        if plain {
            Ok(())
        } else {
            Err(option.error("a type takes only `#[wire(plain)]`; other options go on fields"))
        }
    })?;
    Ok(plain)
}

pub fn forbid_on_variant(attributes: &[Attribute]) -> Result<()> {
    each_wire_option(attributes, |option| {
        Err(option.error("`#[wire(...)]` goes on a variant's fields, not on the variant"))
    })
}

/// How the picture treats a field.
pub enum Smoothing {
    Usual,
    None,
    /// The constant expression of how many seconds its errors take to fade.
    Seconds(TokenStream),
}

#[derive(Default)]
pub struct FieldOptions {
    pub position: bool,
    range: Option<Expr>,
    step: Option<Expr>,
    bits: Option<Expr>,
    angle: Option<Expr>,
    max_len: Option<Expr>,
    smooth: Option<Expr>,
}

impl FieldOptions {
    pub fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        each_wire_option(attributes, |option| options.read_one(&option))?;
        Ok(options)
    }

    fn read_one(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let name = option.path.to_token_stream().to_string();
        let (slot, example) = match name.as_str() {
            "position" => {
                self.position = true;
                return Ok(());
            }
            "range" => (&mut self.range, "0..=100"),
            "step" => (&mut self.step, "0.01"),
            "bits" => (&mut self.bits, "5"),
            "angle" => (&mut self.angle, "12"),
            "max_len" => (&mut self.max_len, "32"),
            "smooth" => (&mut self.smooth, "0.1"),
            _ => {
                let known = "`range`, `step`, `bits`, `angle`, `max_len`, `smooth` or `position`";
                return Err(option.error(format!("unknown option `{name}`: a field takes {known}")));
            }
        };
        let value = option.value().map_err(|_| {
            option.error(format!("`{name}` needs a value, as in `{name} = {example}`"))
        })?;
        let value = value.parse()?;
        if slot.is_some() {
            return Err(option.error(format!("`{name}` is given twice")));
        }
        *slot = Some(value);
        Ok(())
    }

    pub fn smoothing(&self) -> Smoothing {
        match &self.smooth {
            None => Smoothing::Usual,
            Some(Expr::Lit(ExprLit { lit: Lit::Bool(is_on), .. })) => {
                if is_on.value {
                    Smoothing::Usual
                } else {
                    Smoothing::None
                }
            }
            Some(seconds) => Smoothing::Seconds(
                quote_spanned!(seconds.span()=> ::wakeline::wire::Blend::checked_seconds((#seconds) as f32)),
            ),
        }
    }

    /// The constant expression of the field's format, if an option replaces the format of the field's type.
    pub fn format(&self, field_type: &Type) -> Result<Option<TokenStream>> {
        let formats = quote!(::wakeline::wire::formats);
        let (scalar, depth) = innermost(field_type);
        let span = field_type.span();
        let mut format = match (&self.range, &self.step, &self.bits, &self.angle, &self.max_len) {
            (None, None, None, None, None) => return Ok(None),
            (Some(range), None, None, None, None) => {
                let (min, max) = bounds(range)?;
                quote_spanned!(span=> #formats::IntRange::new::<#scalar>((#min) as i128, (#max) as i128))
            }
            (Some(range), Some(step), None, None, None) => {
                let (min, max) = bounds(range)?;
                quote_spanned!(span=> #formats::Quantized::new((#min) as f64, (#max) as f64, (#step) as f64))
            }
            (None, None, Some(bits), None, None) => {
                quote_spanned!(span=> #formats::IntRange::bits::<#scalar>(#bits))
            }
            (None, None, None, Some(bits), None) => {
                quote_spanned!(span=> #formats::Angle::new(#bits))
            }
            (None, None, None, None, Some(len)) => {
                quote_spanned!(span=> #formats::MaxLen::new(#len))
            }
            (None, Some(step), None, None, None) => {
                return Err(Error::new_spanned(
                    step,
                    "`step` needs a range, as in `range = -10.0..=10.0, step = 0.01`",
                ));
            }
            _ => {
                let help = "a field takes only one of `range` (with `step` for a float), `bits`, `angle` and `max_len`";
                return Err(Error::new_spanned(field_type, help));
            }
        };
        for _ in 0..depth {
            format = quote_spanned!(span=> #formats::Each(#format));
        }
        Ok(Some(format))
    }
}

fn bounds(range: &Expr) -> Result<(&Expr, &Expr)> {
    match range {
        Expr::Range(ExprRange {
            start: Some(min),
            limits: RangeLimits::Closed(_),
            end: Some(max),
            ..
        }) => Ok((min, max)),
        _ => Err(Error::new_spanned(
            range,
            "`range` needs both its ends, included: write `MIN..=MAX`",
        )),
    }
}

/// The type inside any `Option`s and arrays, and how many of them enclose it.
fn innermost(outer: &Type) -> (&Type, usize) {
    let inner = match outer {
        Type::Group(group) => return innermost(&group.elem),
        Type::Array(array) => Some(&*array.elem),
        Type::Path(path) => path.path.segments.last().and_then(|last| match &last.arguments {
            PathArguments::AngleBracketed(list) if last.ident == "Option" => {
                match list.args.first() {
                    Some(GenericArgument::Type(inner)) => Some(inner),
                    _ => None,
                }
            }
            _ => None,
        }),
        _ => None,
    };
    inner.map(innermost).map_or((outer, 0), |(scalar, depth)| (scalar, depth + 1))
}
