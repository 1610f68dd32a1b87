//! Reads a type into variants and fields. A struct counts as an enum of one variant, so that the same code expands both.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result, Type, parse_quote,
    spanned::Spanned,
};

use crate::attributes::{FieldOptions, Smoothing, forbid_on_variant};

pub struct Variant {
    pub name: String,
    pub path: TokenStream,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub member: Member,
    pub ty: Type,
    pub is_position: bool,
    /// The format that attributes chose.
    pub chosen_format: Option<TokenStream>,
    pub smoothing: Smoothing,
    index: usize,
}

pub fn variants(item: &DeriveInput) -> Result<Vec<Variant>> {
    match &item.data {
        Data::Struct(data) => Ok(vec![Variant::read(&item.ident, quote!(Self), &data.fields)?]),
        Data::Enum(data) if data.variants.is_empty() => Err(Error::new_spanned(
            &item.ident,
            "an enum with no variants has no value to put on the wire",
        )),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                forbid_on_variant(&variant.attrs)?;
                let name = &variant.ident;
                Variant::read(name, quote!(Self::#name), &variant.fields)
            })
            .collect(),
        Data::Union(_) => Err(Error::new_spanned(
            &item.ident,
            "`Wire` is derived for structs and enums, not unions",
        )),
    }
}

/// `generics`, with `bound` on every type parameter.
pub fn bounded(generics: &Generics, bound: &TokenStream) -> Generics {
    let mut generics = generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#bound));
    }
    generics
}

impl Variant {
    fn read(name: &Ident, path: TokenStream, declared: &Fields) -> Result<Self> {
        let mut fields = Vec::<Field>::new();
        for (index, (field, member)) in declared.iter().zip(declared.members()).enumerate() {
            let options = FieldOptions::read(&field.attrs)?;
            if options.position && fields.iter().any(|field| field.is_position) {
                return Err(Error::new_spanned(&field.ty, "only one field can be the `position`"));
            }
            let chosen_format = options.format(&field.ty)?;
            fields.push(Field {
                member,
                ty: field.ty.clone(),
                is_position: options.position,
                chosen_format,
                smoothing: options.smoothing(),
                index,
            });
        }
        Ok(Self { name: name.to_string(), path, fields })
    }

    /// A pattern that binds each field to its [`Field::binding`] for `role`.
    pub fn pattern(&self, role: &str) -> TokenStream {
        self.build(|field| field.binding(role).into_token_stream())
    }

    /// The variant, with `value` of each field.
    pub fn build(&self, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.fields.iter().map(value);
        quote!(#path { #(#members: #values),* })
    }

    /// `code` for each field, one after another.
    pub fn each(&self, code: impl Fn(&Field) -> TokenStream) -> TokenStream {
        self.fields.iter().map(code).collect()
    }
}

impl Field {
    pub fn name(&self) -> String {
        self.member.to_token_stream().to_string()
    }

    pub fn binding(&self, role: &str) -> Ident {
        format_ident!("__{role}{}", self.index)
    }

    pub fn format(&self) -> TokenStream {
        match &self.chosen_format {
            Some(format) => quote_spanned!(self.ty.span()=> &const { #format }),
            None => quote_spanned!(self.ty.span()=> &::wakeline::wire::formats::Native),
        }
    }

    /// Calls a method of the field's format on its bindings for `roles`, then on `rest`.
    pub fn call(&self, method: &str, roles: &[&str], rest: TokenStream) -> TokenStream {
        let ty = &self.ty;
        let format = self.format();
        let method = format_ident!("{method}");
        let bindings = roles.iter().map(|role| self.binding(role));
        quote_spanned!(ty.span()=> ::wakeline::wire::formats::Format::<#ty>::#method(#format, #(#bindings,)* #rest))
    }
}
