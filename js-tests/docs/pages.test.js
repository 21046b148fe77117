import assert from 'node:assert/strict';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root, runProgram, temporaryFolder, testsFolder } from '../support/programs.js';
import { pages, samplesOf, textOf } from './samples.js';

const GIVEN = `
declare const url: string;
declare const urls: string[];
declare const client: import('forbear').Client;
`;

test('every code sample type-checks', async (t) => {
  const folder = temporaryFolder(t);
  symlinkSync(join(testsFolder, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'given.d.ts'), GIVEN + textOf('js-tests/docs/platforms.d.ts'));
  for (const page of pages) {
    for (const [index, { language, source }] of samplesOf(page).entries()) {
      writeFileSync(join(folder, `${page.replace(/\W/g, '-')}-${index + 1}.m${language}`), source);
    }
  }
  const compilerOptions = {
    strict: true,
    noImplicitAny: false,
    checkJs: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'nodenext',
    target: 'esnext',
    types: ['node'],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  const { code, stdout } = await runProgram(join(testsFolder, 'node_modules/.bin/tsc'), [], { cwd: folder });
  assert.equal(code, 0, stdout);
});

test('every link leads to a file, and to a heading in it', () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .trim()
      .replaceAll(' ', '-');
  for (const page of pages) {
    for (const [link, path, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(root, target)), `${page}: ${link}`);
      if (anchor)
        assert.ok(
          textOf(target)
            .match(/^#+ .*/gm)
            .map(slug)
            .includes(anchor),
          `${page}: ${link}`,
        );
    }
  }
});

test('every example that the manual links to is in the package', () => {
  const examples = pages.flatMap((page) => textOf(page).match(/(?<=\]\([./]*)examples\/[^)]+/g) ?? []);
  assert.ok(examples.length > 0);
  for (const path of examples) assert.ok(existsSync(join(testsFolder, 'node_modules/forbear', path)), path);
});
