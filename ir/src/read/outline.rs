//! The first round: finds where each top-level definition stands, skipping function bodies at the speed of a scan.

use super::lexer::{Spelling, Token};
use super::nodes::Numbered;
use super::tokens::fail;
use super::types::NamedType;
use super::{Parsed, Reader};
use crate::DataLayout;
use crate::vocabulary::Kind;

const TOP_LEVEL: &str = "a definition, such as `define`, `declare` or `@name = global`";

impl<'a> Reader<'a> {
    pub fn outline(&mut self) -> Parsed {
        loop {
            match self.token() {
                Token::End => return Ok(()),
                Token::Global(_) | Token::Word("declare" | "define") => {
                    let start = self.lexer;
                    self.skip_definition()?;
                    self.places.push((start, self.lexer.position.line - start.position.line));
                }
                Token::Local(name) => self.outline_type(name)?,
                Token::Metadata(name) => self.outline_metadata(name)?,
                Token::Word("attributes") => self.outline_attribute_group()?,
                Token::Word("target" | "module" | "source_filename") | Token::Comdat(_) => self.preamble_line()?,
                Token::Word("uselistorder" | "uselistorder_bb") | Token::Sign(b'^') => self.skip_definition()?,
                _ => return self.expected(TOP_LEVEL),
            }
        }
    }

    /// Whether the next top-level definition, or the end of the file, is here.
    fn at_definition(&self) -> bool {
        match self.token() {
            Token::Global(_) | Token::Local(_) | Token::Metadata(_) | Token::Comdat(_) => {
                self.lexer.peek_byte() == Some(b'=')
            }
            Token::Word("target") => self.lexer.peek_byte() != Some(b'('),
            Token::Word("declare" | "define" | "attributes" | "module" | "source_filename")
            | Token::Word("uselistorder" | "uselistorder_bb")
            | Token::Sign(b'^')
            | Token::End => true,
            _ => false,
        }
    }

    pub fn end_definition(&self) -> Parsed {
        if self.at_definition() { Ok(()) } else { self.expected(TOP_LEVEL) }
    }

    fn skip_definition(&mut self) -> Parsed {
        self.advance();
        while !self.at_definition() {
            match self.token() {
                Token::Invalid(reason) => return self.fail(reason),
                Token::Sign(b'{') => self.skip_braces()?,
                _ => self.advance(),
            }
        }
        Ok(())
    }

    fn skip_braces(&mut self) -> Parsed {
        let open = self.lexer.span();
        if !self.at(b'{') {
            return self.expected("`{`");
        }
        if self.lexer.skip_braces() { Ok(()) } else { fail(open, "this `{` is never closed") }
    }

    fn outline_type(&mut self, name: Spelling<'a>) -> Parsed {
        let span = self.lexer.span();
        self.advance();
        self.expect(b'=')?;
        let mut after_keyword = self.lexer;
        self.elsewhere(after_keyword, |reader| reader.expect_word("type"))?;
        after_keyword.advance();
        if self.named_types.insert(name.name(), NamedType::Unread(after_keyword)).is_some() {
            return fail(span, "this type is defined twice");
        }
        self.skip_definition()
    }

    fn outline_metadata(&mut self, name: Spelling) -> Parsed {
        let start = self.lexer;
        self.advance();
        self.expect(b'=')?;
        match name {
            Spelling::Number(number) => {
                if self.metadata_nodes.insert(number, Numbered { place: self.lexer, node: None }).is_some() {
                    return fail(start.span(), "this metadata node is defined twice");
                }
                self.accept_word("distinct");
            }
            _ => self.named_metadata.push(start),
        }
        self.skip_metadata()
    }

    fn outline_attribute_group(&mut self) -> Parsed {
        self.advance();
        let Token::Hash(Spelling::Number(number)) = self.token() else { return self.expected("a group such as `#0`") };
        self.advance();
        self.expect(b'=')?;
        self.attribute_groups.entry(number).or_default().push(self.lexer);
        self.skip_braces()
    }

    fn preamble_line(&mut self) -> Parsed {
        let (start, position, first) = (self.lexer.start, self.lexer.position, self.word());
        self.advance();
        match first {
            "module" => self.expect_word("asm").and_then(|()| self.string()).map(drop)?,
            "source_filename" => self.expect(b'=').and_then(|()| self.string()).map(drop)?,
            "target" => {
                let Some(what) = self.accept_any(&["triple", "datalayout"]) else {
                    return self.expected("`triple` or `datalayout`");
                };
                self.expect(b'=')?;
                let (span, value) = (self.lexer.span(), self.string()?);
                if what == "datalayout" {
                    let layout = if value.is_empty() { Ok(DataLayout::default()) } else { value.parse() };
                    self.data_layout = Some((span.clone(), layout.or_else(|message| fail(span, message))?));
                }
            }
            _ => {
                self.expect(b'=')?;
                self.expect_word("comdat")?;
                if self.accept_term(Kind::Comdat)?.is_none() {
                    return self.expected("a comdat's kind, such as `any`");
                }
            }
        }
        self.context.preamble.push((position, self.text_from(start).to_owned()));
        Ok(())
    }
}
