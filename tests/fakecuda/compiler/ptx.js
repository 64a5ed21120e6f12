// Turns inline PTX into calls of ptx.hpp: `a.b::c x, {y, z}` becomes `a_b_c(x, vector(y, z))`.
// So the kernel's own spelling and order of operands are what runs, and an instruction that has
// no stand-in is a compile error.

const TOKENS = /^#.*$|"(?:[^"\\\n]|\\.)*"|\w+|\S/gm;
const START = /\basm\s*(?:volatile\s*)?\(/g;
const PREDICATE = /^\.reg\s+\.pred\s+(\w+)$/;

/** The statement whose parenthesis opens before `start`, as its sections of lists of tokens. */
function parse(text, start) {
  const tokens = new RegExp(TOKENS);
  tokens.lastIndex = start;
  const sections = [[[]]];
  let depth = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const [token] = match;
    if (token === ')' && depth === 0) return { sections, end: tokens.lastIndex };
    if (token === '(') depth++;
    if (token === ')') depth--;

    if (token === ':' && depth === 0) sections.push([[]]);
    else if (token === ',' && depth === 0) sections.at(-1).push([]);
    else if (!token.startsWith('#')) sections.at(-1).at(-1).push(match);
  }
  return undefined;
}

function translate(instruction, operands) {
  if (PREDICATE.test(instruction)) return instruction.replace(PREDICATE, 'bool $1;');

  const [, opcode, rest] = instruction.match(/^(\S+)(.*)$/s);
  const values = rest
    .replace(/[[\]]/g, '')
    .replace(/\b_\b/g, 'simulated::ptx::sink')
    .replace(/\{(.*?)\}/gs, 'simulated::ptx::vector($1)')
    .replace(/%(\d+)/g, (_, index) => operands[index]);
  return `simulated::ptx::${opcode.replace(/[.:]+/g, '_')}(${values});`;
}

function translateStatement(text, [[strings], outputs = [], inputs = []]) {
  const operands = [...outputs, ...inputs]
    .filter((tokens) => tokens.length > 0)
    .map((tokens) => text.slice(tokens[1].index, tokens.at(-1).index + 1));
  const instructions = strings
    .map(([string]) => string.slice(1, -1))
    .join('')
    .replace(/\\[nt]/g, ' ')
    .replace(/^\s*\{(.*)\}\s*$/s, '$1')
    .split(';')
    .map((instruction) => instruction.trim())
    .filter(Boolean);
  const calls = instructions.map((instruction) => translate(instruction, operands));
  return `do { ${calls.join(' ')} } while (0)`.replace(/^#.*$|\n/gm, ' ');
}

/** Headers name symbols with `asm` too, but only PTX has a semicolon in it. */
function isPtx([[strings]]) {
  return strings.some(([string]) => string.includes(';'));
}

export function rewritePtx(text) {
  let result = '';
  let done = 0;
  for (const { 0: opening, index } of text.matchAll(START)) {
    const statement = index >= done && parse(text, index + opening.length);
    if (!statement || !isPtx(statement.sections)) continue;

    const lineBreaks = text.slice(index, statement.end).replace(/^(?!#).+$/gm, '');
    result += text.slice(done, index) + translateStatement(text, statement.sections) + lineBreaks;
    done = statement.end;
  }
  return result + text.slice(done);
}
