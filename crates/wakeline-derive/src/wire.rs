//! Expands `#[derive(Wire)]`. A type's codecs, comparison, blending and schema all come from one list of its fields,
//! so they cannot disagree.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Result, spanned::Spanned};

use crate::{
    attributes::{Smoothing, is_plain},
    shape::{Field, Variant, bounded, variants},
};

pub fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let variants = variants(item)?;
    let plain = is_plain(&item.attrs)?;
    let fields = || variants.iter().flat_map(|variant| &variant.fields);
    if plain && let Some(field) = fields().find(|field| field.chosen_format.is_some()) {
        return Err(Error::new_spanned(
            &field.ty,
            "a `plain` struct is copied as it is, so its fields cannot be packed",
        ));
    }
    let generics = bounded(&item.generics, &quote!(::wakeline::Wire));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let methods = [
        whole_codec(&variants),
        delta_codec(&variants),
        comparison(&variants),
        adjustment(&variants),
        position(&variants),
        schema(item, &variants, plain),
        if plain { bulk_copy() } else { quote!() },
    ];
    // Constants inside a method are not evaluated by `cargo check`. These are.
    let checks =
        item.generics.params.is_empty().then(|| fields().map(check).collect::<TokenStream>());
    Ok(quote! {
        #[allow(unreachable_patterns, unused_variables, unused_parens, clippy::all)]
        const _: () = {
            use ::core::{option::Option::{self as __Option, None as __None, Some as __Some}, result::Result as __Result};
            use ::wakeline::wire as __wire;

            #[automatically_derived]
            impl #impl_generics __wire::Wire for #name #type_generics #where_clause {
                #(#methods)*
            }

            #checks
        };
    })
}

fn check(field: &Field) -> TokenStream {
    let ty = &field.ty;
    let seconds = match &field.smoothing {
        Smoothing::Seconds(seconds) => Some(seconds),
        Smoothing::Usual | Smoothing::None => None,
    };
    let constants = field.chosen_format.iter().chain(seconds);
    let position = field.is_position.then(|| {
        quote_spanned!(ty.span()=> const _: () = ::core::assert!(
            <#ty as ::wakeline::Wire>::HAS_POSITION,
            "`position` goes on a `Point` or a `Point3`, or on a type that has a `#[wire(position)]` field",
        );)
    });
    quote!(#(const _: () = { #constants; };)* #position)
}

/// One match arm for each variant, which binds its fields once for each of `roles`.
fn arms(
    variants: &[Variant],
    roles: &[&str],
    body: impl Fn(usize, &Variant) -> TokenStream,
) -> TokenStream {
    let arm = |(index, variant): (usize, &Variant)| {
        let patterns = roles.iter().map(|role| variant.pattern(role));
        let body = body(index, variant);
        quote!((#(#patterns,)*) => { #body })
    };
    variants.iter().enumerate().map(arm).collect()
}

/// A statement for each field, which calls `method` of its format.
fn calls(variant: &Variant, method: &str, roles: &[&str], rest: &TokenStream) -> TokenStream {
    variant.each(|field| {
        let call = field.call(method, roles, rest.clone());
        quote!(#call;)
    })
}

fn write_tag(index: usize, count: usize) -> TokenStream {
    if count > 1 { quote!(writer.write_choice(#index, #count);) } else { quote!() }
}

fn read_tag(count: usize) -> TokenStream {
    if count > 1 { quote!(reader.read_choice(#count)?) } else { quote!(0_usize) }
}

/// Decodes the fields of the variant that `tag` names.
fn decode_variant(variants: &[Variant]) -> TokenStream {
    let indices = 0..variants.len();
    let values = variants.iter().map(|variant| {
        variant.build(|field| {
            let call = field.call("decode", &[], quote!(reader));
            quote!(#call?)
        })
    });
    quote!(match tag {
        #(#indices => #values,)*
        _ => return __Result::Err(__wire::DecodeError::Invalid),
    })
}

fn whole_codec(variants: &[Variant]) -> TokenStream {
    let encode = arms(variants, &["value"], |index, variant| {
        let tag = write_tag(index, variants.len());
        let fields = calls(variant, "encode", &["value"], &quote!(writer));
        quote!(#tag #fields)
    });
    let (tag, decode) = (read_tag(variants.len()), decode_variant(variants));
    // Returning a small value through memory takes as long as decoding it.
    let is_small = variants.iter().map(|variant| variant.fields.len()).sum::<usize>() <= 6;
    let inline = if is_small { quote!(#[inline(always)]) } else { quote!(#[inline]) };
    quote! {
        #[inline]
        fn encode(&self, writer: &mut __wire::BitWriter) {
            match (self,) { #encode }
        }

        #inline
        fn decode(reader: &mut __wire::BitReader<'_>) -> __Result<Self, __wire::DecodeError> {
            let tag = #tag;
            __Result::Ok(#decode)
        }
    }
}

/// The same variant goes field by field, and another variant goes whole.
fn delta_codec(variants: &[Variant]) -> TokenStream {
    let encode = arms(variants, &["value", "base"], |index, variant| {
        let tag = write_tag(index, variants.len());
        let fields = variant.each(|field| {
            let (format, value, base) =
                (field.format(), field.binding("value"), field.binding("base"));
            quote!(__wire::formats::encode_change(#format, #value, #base, writer);)
        });
        quote!(#tag #fields)
    });
    let decode = variants.iter().enumerate().map(|(index, variant)| {
        let pattern = variant.pattern("value");
        let fields = variant.each(|field| {
            let (format, value) = (field.format(), field.binding("value"));
            quote!(__wire::formats::decode_change(#format, #value, reader)?;)
        });
        quote!((#index, #pattern) => { #fields })
    });
    let (tag, decode_other) = (read_tag(variants.len()), decode_variant(variants));
    quote! {
        #[inline]
        fn encode_delta(&self, base: &Self, writer: &mut __wire::BitWriter) {
            match (self, base) { #encode _ => __wire::Wire::encode(self, writer) }
        }

        #[inline]
        fn decode_delta(&mut self, reader: &mut __wire::BitReader<'_>) -> __Result<(), __wire::DecodeError> {
            let tag = #tag;
            match (tag, &mut *self) { #(#decode)* _ => *self = #decode_other }
            __Result::Ok(())
        }
    }
}

fn comparison(variants: &[Variant]) -> TokenStream {
    let compare = arms(variants, &["a", "b"], |_, variant| {
        let fields = variant.each(|field| {
            let (name, same) = (field.name(), field.call("same", &["a", "b"], quote!()));
            quote!(if !#same { return __Some(#name); })
        });
        quote!(#fields __None)
    });
    quote! {
        #[inline]
        fn same(&self, other: &Self) -> bool {
            __wire::Wire::differing_field(self, other).is_none()
        }

        #[inline]
        fn differing_field(&self, other: &Self) -> __Option<&'static str> {
            match (self, other) { #compare _ => __Some("variant") }
        }
    }
}

fn adjustment(variants: &[Variant]) -> TokenStream {
    let quantize =
        arms(variants, &["value"], |_, variant| calls(variant, "quantize", &["value"], &quote!()));
    let roles = ["value", "from", "to"];
    let blend = arms(variants, &roles, |_, variant| {
        variant.each(|field| {
            let by = match &field.smoothing {
                Smoothing::Usual => quote!(by),
                Smoothing::Seconds(seconds) => quote!(&by.fading_in(const { #seconds })),
                Smoothing::None => return quote!(),
            };
            let call = field.call("blend", &roles, by);
            quote!(#call;)
        })
    });
    quote! {
        #[inline]
        fn quantize(&mut self) {
            match (self,) { #quantize }
        }

        #[inline]
        fn blend(&mut self, from: &Self, to: &Self, by: &__wire::Blend) {
            match (self, from, to) { #blend _ => {} }
        }
    }
}

fn position(variants: &[Variant]) -> TokenStream {
    if !variants.iter().flat_map(|variant| &variant.fields).any(|field| field.is_position) {
        return quote!();
    }
    let through = |method: TokenStream, arguments: TokenStream, otherwise: TokenStream| {
        arms(variants, &["value"], |_, variant| {
            match variant.fields.iter().find(|field| field.is_position) {
                Some(field) => {
                    let value = field.binding("value");
                    quote!(__wire::Wire::#method(#value #arguments))
                }
                None => otherwise.clone(),
            }
        })
    };
    let [shared, exclusive, with_height] =
        [quote!(position), quote!(position_mut), quote!(position3)]
            .map(|method| through(method, quote!(), quote!(__None)));
    let set = through(quote!(set_position3), quote!(, at), quote!());
    let fields = variants.iter().flat_map(|variant| &variant.fields);
    let types = fields.filter(|field| field.is_position).map(|field| &field.ty);
    quote! {
        const HAS_POSITION: bool = true;
        const HAS_HEIGHT: bool = false #(|| <#types as __wire::Wire>::HAS_HEIGHT)*;

        #[inline]
        fn position(&self) -> __Option<::wakeline::Point> {
            match (self,) { #shared }
        }

        #[inline]
        fn position_mut(&mut self) -> __Option<&mut ::wakeline::Point> {
            match (self,) { #exclusive }
        }

        #[inline]
        fn position3(&self) -> __Option<::wakeline::Point3> {
            match (self,) { #with_height }
        }

        #[inline]
        fn set_position3(&mut self, at: ::wakeline::Point3) {
            match (self,) { #set }
        }
    }
}

fn schema(item: &DeriveInput, variants: &[Variant], plain: bool) -> TokenStream {
    let fields = |variant: &Variant| {
        let fields = variant.each(|field| {
            let (name, schema) = (field.name(), field.call("schema", &[], quote!()));
            let is_position = field.is_position;
            quote!(__wire::Field::new(#name, #schema, #is_position),)
        });
        quote!(::std::vec![#fields])
    };
    let name = item.ident.to_string();
    let mut schema = if let Data::Enum(_) = item.data {
        let (names, fields) =
            (variants.iter().map(|variant| &variant.name), variants.iter().map(fields));
        quote!(__wire::Schema::Enum {
            name: #name,
            variants: ::std::vec![#(__wire::Variant::new(#names, #fields)),*],
        })
    } else {
        let [only] = variants else { unreachable!("a struct is read as one variant") };
        let fields = fields(only);
        quote!(__wire::Schema::Struct { name: #name, fields: #fields })
    };
    if plain {
        schema = quote!(__wire::Schema::Plain(::std::boxed::Box::new(#schema)));
    }
    quote!(fn schema() -> __wire::Schema { #schema })
}

fn bulk_copy() -> TokenStream {
    quote! {
        #[inline]
        fn encode_slice(values: &[Self], writer: &mut __wire::BitWriter) {
            __wire::plain::encode_slice(values, writer);
        }

        #[inline]
        fn decode_vec(
            len: usize,
            reader: &mut __wire::BitReader<'_>,
        ) -> __Result<::std::vec::Vec<Self>, __wire::DecodeError> {
            __wire::plain::decode_vec(len, reader)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_misused_attribute_says_how_to_mend_it() {
        let cases = [
            ("struct A(#[wire(rang = 0..=1)] u8);", "unknown option `rang`: a field takes `range`"),
            ("struct A(#[wire(range = 0..9)] u8);", "write `MIN..=MAX`"),
            ("struct A(#[wire(bits)] u8);", "as in `bits = 5`"),
            ("struct A(#[wire(bits = 1, bits = 2)] u8);", "`bits` is given twice"),
            ("struct A(#[wire(step = 0.1)] f32);", "`step` needs a range"),
            ("struct A(#[wire(bits = 1, max_len = 2)] u8);", "only one of"),
            ("struct A(#[wire(position)] Point, #[wire(position)] Point);", "only one field"),
            ("#[wire(bits = 3)] struct A(u8);", "other options go on fields"),
            ("#[wire(plain)] struct A(#[wire(bits = 3)] u8);", "cannot be packed"),
            ("enum A { #[wire(bits = 3)] B(u8) }", "not on the variant"),
            ("enum A {}", "no variants"),
            ("union A { b: u8 }", "not unions"),
        ];
        for (source, advice) in cases {
            let error = super::derive(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
            assert!(error.contains(advice), "{source}: {error}");
        }
    }
}
