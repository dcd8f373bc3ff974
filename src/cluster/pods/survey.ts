// One observation of Services and pods. Whatever a run and a route both need is read, or asked, only once.
import type { Client } from '../../kube/client.ts';
import type { Answer } from '../../plan/model/route.ts';
import { ServiceReader } from './services.ts';
import type { PodViewer, Question } from './viewer.ts';

const keyOf = ({ host, endpoint: { namespace, name, address, ports } }: Question): string =>
  [host, namespace, name, address, ports].join(' ');

export class Survey {
  readonly client: Client;
  readonly services: ServiceReader;
  readonly #viewer: PodViewer;
  readonly #answers = new Map<string, Answer | undefined>();
  /** Why some answers may not be the pods' own. */
  doubt?: string;

  constructor(client: Client, viewer: PodViewer) {
    this.client = client;
    this.services = new ServiceReader(client);
    this.#viewer = viewer;
  }

  /** Those that have yet to be asked, each once. */
  unasked(questions: Question[]): Question[] {
    const distinct = new Map(questions.map((question) => [keyOf(question), question]));
    return [...distinct.values()].filter((question) => !this.#answers.has(keyOf(question)));
  }

  async ask(questions: Question[], onAnswer?: () => void): Promise<void> {
    const unasked = this.unasked(questions);
    const { answers, doubt } = await this.#viewer.look(unasked, onAnswer);
    for (const [index, question] of unasked.entries()) this.#answers.set(keyOf(question), answers[index]);
    this.doubt ??= doubt;
  }

  /** Undefined if it was not asked. */
  answerTo(question: Question): Answer | undefined {
    return this.#answers.get(keyOf(question));
  }
}
