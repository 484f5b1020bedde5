import pytest
from gensim.matutils import Sparse2Corpus
from gensim.models import CoherenceModel, LdaModel

from offline.base.errors import StreamGridError
from offline.model.assignment import analyse
from offline.training.blank import blank_model
from offline.training.corpus import prepare
from offline.training.gensim_model import to_gensim, tokenize
from offline.training.lda import BETA, PASSES, CompiledLda, fit, starting_topics
from offline.training.options import ALPHA, TrainOptions
from offline.training.train import train
from tests.offline.stories import frame, story_posts

POSTS = story_posts(400)
TEXTS = POSTS["text"].to_list()


@pytest.fixture(scope="module")
def model():
    return train(POSTS, TrainOptions(topics=5))


def likeliest(lda, bags):
    return [max(lda.get_document_topics(bag), key=lambda pair: pair[1])[0] for bag in bags]


def test_gensim_gives_posts_the_same_topics(model):
    lda, dictionary = to_gensim(model)
    assert type(lda) is LdaModel
    assert (
        likeliest(lda, map(dictionary.doc2bow, tokenize(model, TEXTS)))
        == analyse(model, TEXTS).topic.tolist()
    )
    columns = [dictionary.token2id[model.terms[term]] for term in model.topics.terms]
    assert lda.expElogbeta[model.topics.topics, columns] == pytest.approx(model.topics.weights, rel=0.01)
    assert dictionary.dfs[dictionary.token2id["rain"]] == sum("rain" in text.split() for text in TEXTS)


def test_coherence_and_pyldavis_work_on_it(model):
    from pyLDAvis import gensim_models

    lda, dictionary = to_gensim(model)
    texts = tokenize(model, TEXTS)
    assert CoherenceModel(lda, texts=texts, coherence="c_npmi", topn=10, processes=1).get_coherence() > 0.3
    view = gensim_models.prepare(lda, [*map(dictionary.doc2bow, texts)], dictionary, n_jobs=1)
    assert view.topic_coordinates["Freq"].tolist() == pytest.approx([20] * 5, abs=1)


def test_the_smallest_models_convert_or_say_why_not():
    lda, _ = to_gensim(train(frame(["thunder"])))
    assert lda.show_topic(0) == [("thunder", 1)]
    with pytest.raises(StreamGridError, match="no topics yet"):
        to_gensim(blank_model())


def test_the_trainer_is_a_working_model_that_learns_what_gensim_does(tmp_path):
    corpus = prepare(POSTS)
    starts = starting_topics(corpus.posts, corpus, 5, 0)
    bags = list(Sparse2Corpus(corpus.posts, documents_columns=False))
    ours = CompiledLda(starts.toarray(), dict(enumerate(corpus.vocabulary.terms[: starts.shape[1]])))
    stock = LdaModel(
        None, 5, ours.id2word, alpha=ALPHA, eta=BETA, passes=PASSES, update_every=0, random_state=0
    )
    stock.state.sstats[:] = starts.toarray()
    stock.sync_state()
    for lda in (ours, stock):
        lda.update(bags)

    assert ours.get_topics() == pytest.approx(stock.get_topics(), abs=0.01)  # the kernel stops sooner
    assert ours.state.sstats == pytest.approx(fit(corpus.posts, starts), abs=0.01)
    ours.save(str(tmp_path / "lda"))
    assert likeliest(LdaModel.load(str(tmp_path / "lda")), bags) == likeliest(stock, bags)
    assert ours.log_perplexity(bags) == pytest.approx(stock.log_perplexity(bags), rel=0.01)
